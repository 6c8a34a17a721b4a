# What the functions of foretype/native.py are in compiled code.

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcpy

cdef extern from *:
    """
    #define foretype_prefetch(item) __builtin_prefetch(&(item))
    #define foretype_bit(number) ((long) (1UL << (number)))
    #define foretype_code_at(text, at) ( \\
        (size_t) (at) < (size_t) PyUnicode_GET_LENGTH(text) \\
        ? (long) PyUnicode_READ_CHAR(text, at) \\
        : (PyErr_SetString(PyExc_IndexError, "the character is out of bounds"), -1))
    """
    long code_at "foretype_code_at" (str text, long at) except -1
    void prefetch "foretype_prefetch" (...)
    long bit "foretype_bit" (long number)
    int lowest_bit "__builtin_ctzl" (unsigned long bits)

cdef inline bytearray scratch(long size):
    return PyByteArray_FromStringAndSize(NULL, size)

cdef inline unsigned long eight_bytes(const unsigned char[::1] view, long start) noexcept:
    cdef unsigned long found = 0
    if 0 <= start <= view.shape[0] - 8:
        memcpy(&found, &view[0] + start, 8)
    elif 0 <= start < view.shape[0]:
        memcpy(&found, &view[0] + start, view.shape[0] - start)
    return found

cdef inline str decode(const unsigned char[::1] view, long start, long end):
    if not 0 <= start <= end <= view.shape[0]:
        raise IndexError("the text is out of bounds")
    return PyUnicode_DecodeUTF8(<const char*> &view[start], end - start, NULL) if start < end else ""

cdef inline long next_byte(const unsigned char[::1] view, long byte, long start, long end) except -1:
    if not 0 <= start <= end <= view.shape[0]:
        raise IndexError("the text is out of bounds")
    cdef const unsigned char* found = NULL
    if start < end:
        found = <const unsigned char*> memchr(&view[start], byte, end - start)
    return start + (found - &view[start]) if found else end
