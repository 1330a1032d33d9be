import pytest

from app.runtime.access import listed_models, owns


@pytest.mark.parametrize("host", ["localhost:8501", "127.0.0.1:8501", "[::1]:8501", "LOCALHOST"])
def test_a_local_request_to_a_loopback_server_is_the_owners(host):
    assert owns("127.0.0.1", {"Host": host})
    assert owns("127.0.0.1", {"Host": host, "Origin": f"http://{host}"})


@pytest.mark.parametrize(
    ("address", "headers"),
    [
        (None, {"Host": "localhost"}),
        ("0.0.0.0", {"Host": "localhost"}),
        ("127.0.0.1", {}),
        ("127.0.0.1", {"Host": "localhost.example.org"}),
        ("127.0.0.1", {"Host": "[bad"}),
        ("127.0.0.1", {"Host": "localhost", "X-Forwarded-Proto": "https"}),
        ("127.0.0.1", {"Host": "localhost", "x-real-ip": "127.0.0.1"}),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "Origin": "http://127.0.0.1:8080"}),
        ("127.0.0.1", {"Host": "localhost", "Forwarded": "for=127.0.0.1"}),
    ],
)
def test_anyone_else_is_a_visitor(address, headers):
    assert not owns(address, headers)


def test_a_public_server_has_no_owner(monkeypatch):
    monkeypatch.setenv("CAP_PUBLIC", "1")
    assert not owns("127.0.0.1", {"Host": "localhost"})


def test_the_listed_models_are_a_setting(monkeypatch):
    assert listed_models() == ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
    monkeypatch.setenv("CAP_MODELS", "a/b, c/d,")
    assert listed_models() == ["a/b", "c/d"]
