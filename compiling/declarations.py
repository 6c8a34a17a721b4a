"""Writes Cython's declarations for a module, from the annotations that it already has.

So the source is plain Python, which mypy checks and which also runs uncompiled. What is declared:

- functions, and the methods of `@final` classes, unless they are decorated or hold a closure;
- the attributes of those classes, which `__init__` must annotate;
- annotated locals and private module variables.

An `int` becomes 64 bits that wrap. Cython infers the types of the other locals. A whole-number
constant that is private or imported is written out where it is used.
"""

import ast
import copy
from collections.abc import Container, Iterator, Mapping
from functools import cache

C_TYPES = {
    "int": "long",
    "float": "double",
    "bool": "bint",
    "UInt64": "unsigned long",
    "Bytes": "const unsigned char[::1]",
    "UInt16s": "const unsigned short[::1]",
    "UInt32s": "const unsigned int[::1]",
    "UInt64s": "const unsigned long[::1]",
    "Int64s": "const long[::1]",
    "Floats": "const double[::1]",
    "ByteBuffer": "unsigned char[::1]",
    "Int64Buffer": "long[::1]",
    "FloatBuffer": "double[::1]",
    "EntryRange": "(long, long)",
}
BUILTINS = {"str", "bytes", "bytearray", "list", "dict", "set", "tuple"}
NATIVE = "foretype.native"
"""Its functions are declared by hand, in native.pxd."""
SHORT_LIVED = {
    "Candidate",
    "Candidates",
    "Fanout",
    "Form",
    "Hit",
    "Key",
    "Postings",
    "Reading",
    "Request",
    "Result",
    "ShardQuery",
    "Word",
}
"""Classes of which every call makes some, and which are never part of a cycle.

They are recycled, the garbage collector ignores them, and compiled code makes them by a C function.
"""
_CLOSURES = ast.Lambda, ast.GeneratorExp, ast.FunctionDef, ast.Yield, ast.YieldFrom


class Declarations:
    def __init__(self, modules: Mapping[str, ast.Module], compiled: set[str]) -> None:
        """`modules` are all of the project's, by name."""
        self._modules = modules
        self._compiled = compiled
        self._classes: set[str] = set()
        self._functions: set[ast.FunctionDef] = set()

    def of(self, name: str) -> str:
        body = self._modules[name].body
        _refuse_narrow_shifts(name, self._modules[name])
        own = [each.name for each in body if isinstance(each, ast.ClassDef) and _is_final(each)]
        self._classes = {*own}
        lines = ["cimport cython"]
        lines += [
            line for node in body if isinstance(node, ast.ImportFrom) for line in self._import(node)
        ]
        lines += [f"cdef class {each}" for each in own]
        for node in body:
            if isinstance(node, ast.ClassDef) and node.name in own:
                lines += ["@cython.final", f"cdef class {node.name}:"]
                lines += [f"    {line}" for line in self._members(node)]
                if node.name in SHORT_LIVED:
                    lines += self._function(constructor_of(node))
            elif isinstance(node, ast.FunctionDef) and _can_be_c(node):
                lines += self._function(node)
            elif (variable := _assigned(node)).startswith("_"):
                hint = node.annotation if isinstance(node, ast.AnnAssign) else None
                lines.append(f"cdef {self._type(hint)} {variable}")
        return "\n".join([*lines, ""])

    def constants_of(self, name: str) -> dict[str, int]:
        own = self._whole_numbers(name)
        assigned = {*map(_assigned, self._modules[name].body)}
        return {each: own[each] for each in own if each.startswith("_") or each not in assigned}

    def locals_of(self, node: ast.FunctionDef) -> str:
        """A decorator for a function of the module that was last declared, or else nothing.

        Among the declarations, each new local would have all that import the module compiled again.
        """
        variables = {
            each.target.id: self._type(each.annotation)
            for each in ast.walk(node)
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
        }
        typed = [
            f"{name}={kind!r}" if kind in C_TYPES.values() else f"{name}={kind}"
            for name, kind in variables.items()
            if kind != "object"
        ]
        return f"@cython.locals({', '.join(typed)})" if typed and node in self._functions else ""

    def _whole_numbers(self, name: str) -> dict[str, int]:
        """A module's constants, own or imported, that are whole numbers or arithmetic on such."""
        found: dict[str, int] = {}
        for node in self._modules[name].body:
            if isinstance(node, ast.Assign) and _is_whole(node.value, found):
                found[_assigned(node)] = eval(ast.unparse(node.value), dict(found))
            elif isinstance(node, ast.ImportFrom) and (node.module or "") in self._modules:
                wanted = [alias.name for alias in node.names if alias.name.isupper()]
                theirs = self._whole_numbers(str(node.module)) if wanted else {}
                found |= {each: theirs[each] for each in wanted if each in theirs}
        return found

    def _import(self, node: ast.ImportFrom) -> Iterator[str]:
        if node.module is None or (source := self._modules.get(node.module)) is None:
            return
        defined = {getattr(each, "name", ""): each for each in source.body}
        for name in (alias.name for alias in node.names):
            definition = defined.get(name)
            is_function = isinstance(definition, ast.FunctionDef) and _can_be_c(definition)
            if is_function and node.module in {*self._compiled, NATIVE}:
                yield f"from {node.module} cimport {name}"
            elif _is_final(definition) and node.module in self._compiled:
                self._classes.add(name)
                yield f"from {node.module} cimport {name}"
                if name in SHORT_LIVED:
                    yield f"from {node.module} cimport new_{name}"

    def _members(self, node: ast.ClassDef) -> Iterator[str]:
        for each in ast.walk(node):
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Attribute):
                name, kind = each.target.attr, self._type(each.annotation)
                is_hidden = name.startswith("_") or kind.endswith("[::1]")
                yield f"cdef {'' if is_hidden else 'public '}{kind} {name}"
        for each in node.body:
            if isinstance(each, ast.FunctionDef) and _can_be_c(each):
                yield from self._function(each)

    def _function(self, node: ast.FunctionDef) -> Iterator[str]:
        self._functions.add(node)
        first_optional = len(node.args.args) - len(node.args.defaults)
        parameters = [
            "self"
            if each.arg == "self"
            else f"{self._type(each.annotation)} {each.arg}{'=*' * (place >= first_optional)}"
            for place, each in enumerate(node.args.args)
        ]
        returned = self._type(node.returns)
        # Without this, a caller in another module asks Python for an error after every call.
        errors = " except? -1" if returned.endswith(("long", "double", "bint")) else ""
        keyword = "cdef" if node.name.startswith("_") else "cpdef"
        keyword += " inline" * ("self" in parameters and _is_small(node))
        yield f"{keyword} {returned} {node.name}({', '.join(parameters)}){errors}"

    def _type(self, hint: ast.expr | None) -> str:
        match hint:
            case ast.Constant(value=str(text)):
                return self._type(ast.parse(text, mode="eval").body)
            case ast.Name(id=name) if name in C_TYPES:
                return C_TYPES[name]
            case ast.Name(id=name) if name in BUILTINS or name in self._classes:
                return name
            case ast.Subscript(value=ast.Name(id="list"), slice=item):
                kind = self._type(item)
                return f"list[{kind}]" if kind in {*self._classes, "str", "bytes"} else "list"
            case ast.Subscript(value=container):
                return self._type(container)
            case ast.BinOp(left=left, right=ast.Constant(value=None)):
                kind = self._type(left)
                return "object" if kind in C_TYPES.values() else kind
        return "object"


@cache
def constructor_of(node: ast.ClassDef) -> ast.FunctionDef:
    """Makes `new_Hit` of `Hit.__init__`. A call to the class would box each of its arguments."""
    init = next(each for each in node.body if getattr(each, "name", "") == "__init__")
    assert isinstance(init, ast.FunctionDef)
    made = copy.deepcopy(init)
    made.name, made.returns = f"new_{node.name}", ast.Name(node.name)
    del made.args.args[0]
    first, last = ast.parse(
        f"self: {node.name} = {node.name}.__new__({node.name}); return self"
    ).body
    made.body = [first, *made.body, last]
    return made


def _is_final(node: ast.stmt | None) -> bool:
    return isinstance(node, ast.ClassDef) and [*map(ast.unparse, node.decorator_list)] == ["final"]


def _can_be_c(node: ast.FunctionDef) -> bool:
    is_special = node.name.startswith("__") or bool(node.decorator_list)
    takes_any = node.args.vararg or node.args.kwarg or node.args.kwonlyargs
    inner = (each for statement in node.body for each in ast.walk(statement))
    return not (is_special or takes_any or any(isinstance(each, _CLOSURES) for each in inner))


def _is_small(node: ast.FunctionDef) -> bool:
    """Such a method's error handling would keep the C compiler from inlining it by itself."""
    statements = [each for each in ast.walk(node) if isinstance(each, ast.stmt)]
    return len(statements) <= 6 and not any(isinstance(s, ast.For | ast.While) for s in statements)


def _assigned(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return ""


def _is_whole(value: ast.expr, known: Container[str]) -> bool:
    match value:
        case ast.Constant(value=int()) | ast.Call(ast.Name(id="ord"), [ast.Constant()]):
            return True
        case ast.BinOp(left=left, op=operator, right=right):
            both = _is_whole(left, known) and _is_whole(right, known)
            return both and not isinstance(operator, ast.Div)
        case ast.UnaryOp(operand=operand):
            return _is_whole(operand, known)
    return isinstance(value, ast.Name) and value.id in known


def _refuse_narrow_shifts(name: str, module: ast.Module) -> None:
    """C gives `1 << n` only 32 bits, and would lose the rest without a word."""
    for node in ast.walk(module):
        match node:
            case ast.BinOp(ast.Constant(), ast.LShift(), right) if not isinstance(
                right, ast.Constant
            ):
                raise SyntaxError(f"{name}, line {node.lineno}: use bit(n) in the place of 1 << n")
