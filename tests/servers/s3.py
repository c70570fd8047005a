"""moto's S3 server, set to check signatures."""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import boto3
from botocore.config import Config

from .process import HOST, free_port, running

REGION = "us-east-1"
ALLOW_ALL = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}],
}


class S3:
    """Has one bucket. `options` are the storage options that give access to it."""

    bucket = "videos"

    def __enter__(self):
        port = free_port()
        self.url = f"http://{HOST}:{port}"
        command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port)]
        # Only the three calls that create the user go unchecked.
        env = {**os.environ, "INITIAL_NO_AUTH_ACTION_COUNT": "3"}
        with ExitStack() as stack:
            stack.enter_context(running(command, port, env))
            iam = self._client("iam", "unchecked", "unchecked")
            iam.create_user(UserName="reader")
            iam.put_user_policy(
                UserName="reader", PolicyName="all", PolicyDocument=json.dumps(ALLOW_ALL)
            )
            key = iam.create_access_key(UserName="reader")["AccessKey"]
            self.options = {
                "endpoint": self.url,
                "region": REGION,
                "access_key_id": key["AccessKeyId"],
                "secret_access_key": key["SecretAccessKey"],
            }
            self.client = self._client("s3", key["AccessKeyId"], key["SecretAccessKey"])
            self.client.create_bucket(Bucket=self.bucket)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def publish(self, path, key=None):
        """Uploads a file, and gives its s3:// URL."""
        key = key or Path(path).name
        self.client.put_object(Bucket=self.bucket, Key=key, Body=Path(path).read_bytes())
        return f"s3://{self.bucket}/{key}"

    def _client(self, service, key_id, secret):
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name=REGION,
            aws_access_key_id=key_id,
            aws_secret_access_key=secret,
            config=Config(proxies={}, signature_version="s3v4" if service == "s3" else None),
        )
