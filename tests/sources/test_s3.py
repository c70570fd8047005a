"""s3:// URLs, against a server that checks signatures. Every test names its endpoints."""

import json
import pickle
import tarfile

import pytest

import framepick
from servers import Proxy, Reply
from servers.s3 import S3

pytest_plugins = ["servers.fixtures"]
pytestmark = pytest.mark.usefixtures("loopback_only")


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


@pytest.fixture(scope="module")
def url(s3, long_video):
    return s3.publish(long_video())


@pytest.fixture
def front(s3):
    """A proxy in front of the S3 server."""
    with Proxy(s3.url) as server:
        yield server


@pytest.fixture
def metadata_service(s3):
    """Stands in for the cloud's, and hands out the S3 server's credentials."""
    credentials = {
        "AccessKeyId": s3.options["access_key_id"],
        "SecretAccessKey": s3.options["secret_access_key"],
        "Token": "temporary",
        "Expiration": "2100-01-01T00:00:00Z",
    }

    def answer(request):
        is_role = request.path.endswith("/role")
        return Reply(200, body=json.dumps(credentials).encode() if is_role else b"role")

    with Proxy(fault=answer) as server:
        yield server


def test_sampling_takes_a_request_for_each_run(s3, front, url, long_video, assert_same_frames):
    video = framepick.open(url, storage_options={**s3.options, "endpoint": front.url})
    assert_same_frames(video, long_video(), 32)
    assert len(front.requests) <= 5 + 32
    assert front.bytes_sent <= 0.15 * long_video().stat().st_size
    assert_same_frames(pickle.loads(pickle.dumps(video)), long_video())


def test_keys_are_taken_literally(s3, encode, assert_same_frames):
    path = encode("small.mp4", "-c:v libx264 -g 20")
    video = framepick.open(s3.publish(path, "a b/é+%20.mp4"), storage_options=s3.options)
    assert_same_frames(video, path)


def test_the_environment_gives_defaults(s3, front, url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", front.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3.options["access_key_id"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3.options["secret_access_key"] + "\n")
    assert len(framepick.open(url)) == 9000
    assert front.requests


def test_options_replace_the_environments_identity_whole(s3, front, url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", front.url)
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", "another")
    as_for_s3fs = {
        "endpoint_url": s3.url,
        "key": s3.options["access_key_id"],
        "secret": s3.options["secret_access_key"],
    }
    assert len(framepick.open(url, storage_options=as_for_s3fs)) == 9000
    assert not front.requests


def test_without_credentials_requests_are_unsigned(front, url, metadata_service):
    options = {"endpoint": front.url, "metadata_endpoint": metadata_service.url}
    with pytest.raises(OSError, match=r"403.*unsigned"):
        framepick.open(url, storage_options=options)
    assert ["Authorization" in request.headers for request in front.requests] == [False]
    assert not metadata_service.requests


def test_instance_credentials_are_fetched_on_request_and_once(
    nginx, proxy, encode, metadata_service
):
    # nginx plays the bucket, since moto knows no token that it did not issue.
    url = "s3://untagged" + nginx.publish(encode("small.mp4", "-c:v libx264 -g 20"))
    options = {
        "endpoint": proxy.url,
        "metadata_endpoint": metadata_service.url,
        "instance_credentials": True,
    }
    for _ in range(2):
        framepick.open(url, storage_options=options)
    assert [r.headers["x-amz-security-token"] for r in proxy.requests] == ["temporary"] * 2
    assert sum(request.path.endswith("/role") for request in metadata_service.requests) == 1


def test_a_bucket_is_followed_to_its_region(s3, front, url, long_video, assert_same_frames):
    def is_misdirected(request):
        return "/us-east-1/" not in request.headers["Authorization"]

    moved = Reply(301, {"x-amz-bucket-region": "us-east-1"})
    front.fault = lambda request: moved if is_misdirected(request) else None
    options = {**s3.options, "endpoint": front.url, "region": "eu-west-3"}
    assert_same_frames(framepick.open(url, storage_options=options), long_video())
    assert sum(map(is_misdirected, front.requests)) == 1


def test_a_wrong_secret_is_refused_and_not_shown(s3, url):
    options = {**s3.options, "secret_access_key": "hush"}
    with pytest.raises(OSError, match="SignatureDoesNotMatch") as raised:
        framepick.open(url, storage_options=options)
    assert "hush" not in str(raised.value)


def test_a_missing_key_is_not_found(s3):
    with pytest.raises(FileNotFoundError, match="NoSuchKey") as raised:
        framepick.open("s3://videos/none.mp4", storage_options=s3.options)
    assert raised.value.filename == "s3://videos/none.mp4"


def test_an_overwritten_object_is_an_error(s3, long_video, tmp_path):
    video = framepick.open(s3.publish(long_video(), "changing"), storage_options=s3.options)
    (tmp_path / "same size").write_bytes(long_video().read_bytes()[::-1])
    s3.publish(tmp_path / "same size", "changing")
    with pytest.raises(OSError, match="changed since it was opened"):
        video.sample(8)


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("s3://videos", {}, "BUCKET/KEY"),
        ("s3://id:hu/hush@videos/a.mp4", {}, "BUCKET/KEY"),
        ("s3://videos/a/../b.mp4", {}, r"\.\."),
        ("s3://videos/a.mp4", {"secret_access_key": "hush"}, "together"),
        ("s3://videos/a.mp4", {"role_arn": "hush"}, "web_identity_token_file"),
        ("s3://videos/a.mp4", {"role_arn": "r", "key": "k", "secret": "hush"}, "no access key"),
        ("s3://videos/a.mp4", {"web_identity_token_file": "hush"}, "together"),
        ("s3://videos/a.mp4", {"token": "hush"}, "session token needs"),
        ("s3://videos/a.mp4", {"region": "a/b"}, "region"),
        ("s3://videos/a.mp4", {"anon": "hush"}, "true or false"),
    ],
)
def test_bad_settings_name_the_cause(proxy, url, options, cause):
    endpoints = dict.fromkeys(["endpoint", "metadata_endpoint", "aws_endpoint_url_sts"], proxy.url)
    with pytest.raises(ValueError, match=cause) as raised:
        framepick.open(url, storage_options={**endpoints, **options})
    assert "hush" not in str(raised.value)
    assert not proxy.requests


@pytest.mark.parametrize("name", ["SESSION_TOKEN", "ROLE_ARN", "WEB_IDENTITY_TOKEN_FILE"])
def test_a_part_of_an_identity_in_the_environment_is_refused(proxy, monkeypatch, name):
    monkeypatch.setenv(f"AWS_{name}", "hush")
    endpoints = dict.fromkeys(["endpoint", "metadata_endpoint", "aws_endpoint_url_sts"], proxy.url)
    with pytest.raises(ValueError, match="skip_signature"):
        framepick.open("s3://videos/a.mp4", storage_options=endpoints)
    assert not proxy.requests
    with pytest.raises(FileNotFoundError):
        framepick.open("s3://videos/a.mp4", storage_options={**endpoints, "anon": True})


def test_none_means_not_given(s3, front, url):
    unset = dict.fromkeys(["token", "anon", "region", "timeout", "header.X-Token"])
    framepick.open(url, storage_options={**s3.options, **unset, "endpoint": front.url})
    assert not {"x-amz-security-token", "x-token"} & set(map(str.lower, front.requests[0].headers))


def test_a_token_service_with_a_refused_certificate_is_named(nginx, proxy, tmp_path):
    (tmp_path / "token").write_text("hush")
    options = {
        "endpoint": proxy.url,
        "metadata_endpoint": proxy.url,
        "aws_endpoint_url_sts": nginx.tls_url,
        "role_arn": "role",
        "web_identity_token_file": tmp_path / "token",
    }
    with pytest.raises(OSError, match=r"credentials.*no trusted authority.*FILE$") as raised:
        framepick.open("s3://videos/a.mp4", storage_options=options)
    assert "hush" not in str(raised.value)
    assert not proxy.requests


def test_a_member_keeps_the_credentials_that_listed_it(s3, encode, tmp_path, assert_same_frames):
    path = encode("small.mp4", "-c:v libx264 -g 20")
    with tarfile.open(tmp_path / "shard.tar", "w") as archive:
        archive.add(path, "a.mp4")
    [member] = framepick.members(s3.publish(tmp_path / "shard.tar"), s3.options)
    assert_same_frames(framepick.open(pickle.loads(pickle.dumps(member))), path)
