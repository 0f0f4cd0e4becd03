import httpx
import pytest

import penbot
from penbot.studio import guard
from penbot.studio.guard import Access
from penbot.studio.server import Studio


def test_it_listens_on_loopback_with_a_token_of_its_own(studio):
    assert studio.address.startswith("http://127.0.0.1:")
    assert Access(1).token != Access(1).token


def test_everything_needs_the_token(studio, api):
    origin, token = studio.address.split("/?token=")
    assert "penbot studio" in api.get(studio.address).text
    assert api.get(f"{origin}/{token}/static/app.js").headers["content-type"].startswith("text/javascript")
    for path in "/", "/?token=", "/?token=é", "/static/app.js", "/api/drafts/write", f"/{token[:-1]}/api/drafts/write":
        refusal = api.get(origin + path)
        assert (refusal.status_code, token in refusal.text) == (403, False)


@pytest.mark.parametrize("origin", ["http://elsewhere.invalid", "null", "http://127.0.0.1:1"])
def test_another_page_changes_nothing(api, origin):
    assert api.post("drafts/write", json={"value": 1}, headers={"Origin": origin}).status_code == 403
    assert api.get("drafts/write").json() is None


def test_a_foreign_host_is_refused(api):
    assert api.get("drafts/write", headers={"Host": f"elsewhere.invalid:{api.base_url.port}"}).status_code == 403
    assert api.get("drafts/write", headers={"Host": f"localhost:{api.base_url.port}"}).status_code == 200


@pytest.mark.parametrize(
    ("host", "on_loopback", "on_a_network"),
    [
        ("127.0.0.1:8420", True, True),
        ("[::1]:8420", True, True),
        ("192.0.2.7:8420", False, True),
        ("127.0.0.1:8421", False, False),
        ("127.0.0.1.elsewhere.invalid:8420", False, False),
        ("elsewhere.invalid@localhost:8420", False, False),
        ("localhost:port", False, False),
        ("", False, False),
    ],
)
def test_which_hosts_are_its_own(host, on_loopback, on_a_network):
    assert Access(8420).knows_host(host) == on_loopback
    assert Access(8420, loopback_only=False).knows_host(host) == on_a_network


@pytest.mark.parametrize("chunked", [False, True])
def test_uploads_are_capped(api, monkeypatch, chunked):
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 1000)
    body = b'{"value": "%s"}' % (b"x" * 2000)
    reply = api.post(
        "drafts/write", content=iter([body]) if chunked else body, headers={"Content-Type": "application/json"}
    )
    assert (reply.status_code, api.get("drafts/write").json()) == (413, None)


def test_no_request_names_a_file(api, private_home):
    assert api.post("drafts/other", json={}).status_code == 422
    assert api.get(httpx.URL(str(api.base_url).replace("/api/", "/static/%2e%2e/guard.py"))).status_code == 404
    assert not list(private_home.rglob("*.json"))


def test_a_draft_outlasts_the_studio(api):
    api.post("drafts/write", json={"value": "Dear Zoë"}).raise_for_status()
    assert penbot.load_draft("write") == {"value": "Dear Zoë"}


def test_a_port_that_is_taken_is_named(api):
    with pytest.raises(penbot.BadInput, match=f"port {api.base_url.port}.*--http-port"):
        Studio(port=api.base_url.port)
