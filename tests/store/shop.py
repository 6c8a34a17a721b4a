"""Small versions that can be told apart by their answers, and ways to damage them."""

from foretype import Index
from foretype.following import Follower
from foretype.store import open_store
from foretype.store.documents import CHANGES
from foretype.store.versions import version_key
from tests.support.processes import wait_until
from tests.support.stores import changes_document, publish


def edition(number):
    return [(f"red shoes {number}", 3), ("red socks", 2), ("red scarf", 1)]


def answer(number):
    """What "red" gives in that edition."""
    return [text for text, _ in edition(number)]


def publish_editions(location, *numbers, **settings):
    return [publish(location, edition(number), **settings) for number in numbers]


def removing(texts):
    return changes_document(removed_texts=texts)


def recall(location, *texts):
    """Makes these the products that the `changes` document withdraws."""
    open_store(location).put(CHANGES, removing(texts))


def many(word, count):
    return [(f"{word} {number}", count - number) for number in range(count)]


def served(location):
    return Index.open(location).suggest("red")


def stored_versions(location):
    return {entry.key.split("/")[1] for entry in open_store(location).objects.entries("versions/")}


def largest_file(location, version):
    files = open_store(location).manifest(version).files()
    return version_key(version, max(files, key=lambda name: files[name].size))


def flip_a_bit(objects, key):
    data = bytearray(objects.read(key).data)
    data[len(data) // 2] ^= 4
    objects.write(key, bytes(data))


def truncate(objects, key):
    objects.write(key, objects.read(key).data[:-1])


def remove(objects, key):
    objects.delete([key])


DAMAGES = [flip_a_bit, truncate, remove]


def force_live(location, version):
    """As if the damage had come after the checks."""
    open_store(location).update(lambda state: state.serve(version))


def publish_damaged(location, number, damage):
    (version,) = publish_editions(location, number, publish=False)
    damage(open_store(location).objects, largest_file(location, version))
    force_live(location, version)
    return version


class Following:
    """Polls a Follower as a node does, and keeps its latest Index."""

    def __init__(self, follower):
        self.follower = follower
        self.index = None

    def poll(self):
        self.index = self.follower.poll() or self.index

    def until(self, condition):
        return wait_until(lambda: self.poll() or condition())

    def until_answer(self, expected):
        self.until(lambda: self.index and self.index.suggest("red") == expected)

    def until_problem(self, part):
        return self.until(lambda: self.follower.problems.get(part))

    def until_read_again(self, times=2):
        for _ in range(times):
            last = self.follower.last_read
            self.until(lambda last=last: self.follower.last_read != last)


def follow(location, *arguments, **settings):
    return Following(Follower(location, *arguments, **settings))
