import pytest

from arena.hosting.process.log import Log

SECRETS = {"KEY": "sk-sk-12345", "PEM": "first line\nsecond line"}


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_a_value_is_hidden_however_the_output_is_split(capsys, size):
    output = b"sk-sk-sk-12345sk-sk-12345 'first line\\nsecond line' first line\nsecond line sk"
    log = Log("bot", SECRETS)
    for start in range(0, len(output), size):
        log.write(output[start : start + size])
    log.flush()
    key, pem = "[value of KEY]", "[value of PEM]"
    assert log.text() == f"sk-{key}{key} '{pem}\\n{pem}' {pem} sk"
    assert capsys.readouterr().err == f"[bot] {log.text()}\n"


def test_most_of_a_value_at_the_end_of_the_output_is_hidden():
    log = Log(secrets=SECRETS)
    log.write(b"key: sk-sk-1234")
    log.flush()
    assert log.text() == "key: [...]"
