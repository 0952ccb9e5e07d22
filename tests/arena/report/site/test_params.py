from arena.report.site.params import public_params


def test_a_page_hides_what_may_be_a_key_an_address_or_a_path():
    shown = {"depth": "4", "max_tokens": "200", "model": "maker/small-1", "option.Hash": "16"}
    private = {"API_KEY": "k", "token": "t", "url": "https://me:pw@llm.test", "net": "/home/a/n"}
    shown["weight"], private["api"] = "0.12345678901234567", "sk-4f9aB2c7D1e8F3g6H5j0"
    assert public_params(shown | private) == shown | dict.fromkeys(private, "(hidden)")
