import subprocess

import pytest

from arena.hosting import tree


@pytest.mark.parametrize("from_the_kernel", {False, tree._KERNEL_LISTS_CHILDREN})
def test_descendants_are_found_parents_first(monkeypatch, from_the_kernel):
    monkeypatch.setattr(tree, "_KERNEL_LISTS_CHILDREN", from_the_kernel)
    nested = """sh -c 'sh -c "echo $$ \\$\\$; read _"; :'; :"""
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", nested], stdin=pipe, stdout=pipe) as root:
        child, grandchild = map(int, root.stdout.readline().split())
        assert tree.descendants(root.pid) == [child, grandchild]
        assert tree.children(root.pid) == [child]
