"""Whatever people do to a folder, the policies in force are those that are in it."""

import random

import pytest

from tests.support.folders import counts, in_force, policy
from tests.support.harness import ok

STEPS = 8


class Folder:
    """Each policy has words of its own, and every edit gives it text that it never had."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.files, self.deleted = {}, []
        for _ in range(3):
            self.add()

    def word(self):
        return "".join(self.random.choices("bcdfghklmnpqrstvwz", k=7))

    def path(self, name=None):
        return f"{self.random.choice(['', 'hr/', 'it/'])}{name or self.word() + '.md'}"

    def take(self):
        return self.files.pop(self.random.choice(sorted(self.files)))

    def add(self):
        self.files[self.path()] = (self.word(), " ".join(self.word() for _ in range(20)))

    def edit(self):
        name = self.random.choice(sorted(self.files))
        self.files[name] = (self.files[name][0], f"{self.files[name][1]} {self.word()}")

    def retitle(self):
        name = self.random.choice(sorted(self.files))
        self.files[name] = (self.word(), self.files[name][1])

    def rename(self):
        self.files[self.path()] = self.take()

    def move(self):
        name = self.random.choice(sorted(self.files))
        self.files[self.path(name.rpartition("/")[2])] = self.files.pop(name)

    def delete(self):
        if len(self.files) > 1:
            name = self.random.choice(sorted(self.files))
            self.deleted.append((name, self.files.pop(name)))

    def bring_back(self):
        if self.deleted:
            self.files.update([self.deleted.pop()])

    def change(self):
        changes = [self.add, self.edit, self.retitle, self.rename, self.move, self.delete]
        for change in self.random.choices([*changes, self.bring_back], k=3):
            change()
        return {name: policy(*content) for name, content in self.files.items()}


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 60))]
)
async def test_the_policies_in_force_are_those_in_the_folder(doors, admin, seed):
    folder = Folder(seed)
    source = doors.zip if seed % 2 else doors.folder
    anchor = {"anchor.md": policy("Anchor", "Stay.")}

    for _ in range(STEPS):
        files = folder.change() | anchor
        await source(files)

        assert await in_force(admin) == sorted(
            ["Stay.", *(rule for _, rule in folder.files.values())]
        )

    assert counts(await source(files)) == (0, 0, len(files), 0)
    assert ok(await admin.post("/verify"))["ok"]
