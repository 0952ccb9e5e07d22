import subprocess

import pytest

from arena.hosting.process import procfs


@pytest.mark.parametrize("from_the_kernel", {False, procfs._KERNEL_LISTS_CHILDREN})
def test_descendants_are_found_parents_first(monkeypatch, from_the_kernel):
    monkeypatch.setattr(procfs, "_KERNEL_LISTS_CHILDREN", from_the_kernel)
    nested = """sh -c 'sh -c "echo $$ \\$\\$; read _"; :'; :"""
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", nested], stdin=pipe, stdout=pipe) as root:
        child, grandchild = map(int, root.stdout.readline().split())
        assert procfs.descendants(root.pid) == [child, grandchild]
        assert procfs.children(root.pid) == [child]
