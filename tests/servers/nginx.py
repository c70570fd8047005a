"""nginx, serving the files given to it."""

import base64
import hashlib
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote, unquote

from .process import HOST, free_port, running

# Without a master process nginx keeps the caller's user, and so can read what the caller can.
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    sendfile on;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {
        listen %(host)s:%(port)d;
        listen %(host)s:%(tls_port)d ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        absolute_redirect off;
        root files;
        location /whole/ { alias files/; max_ranges 0; }
        location /untagged/ { alias files/; etag off; }
        location /private/ { alias files/; auth_basic private; auth_basic_user_file users; }
        location /signed/ {
            alias files/;
            secure_link $arg_signature;
            secure_link_md5 "$arg_note$uri";
            if ($secure_link = "") { return 403; }
        }
        location ~ ^/moved(/.*) { return 302 $1; }
        location /loop/ { return 302 $uri; }
    }
}
"""


class Nginx:
    """Serves each published file as /NAME, over HTTP at `url` and over TLS at `tls_url`.

    It is also under /whole/ without ranges, /untagged/ without an ETag, /private/ behind a
    password, /signed/ behind a signature, and /moved/ behind a redirect.
    """

    user, password = "reader", "hunter2/+@"
    quoted_password = quote(password, safe="")

    def __enter__(self):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.files = folder / "files"
            self.files.mkdir()
            self.certificate = make_certificate(folder)
            (folder / "users").write_text(f"{self.user}:{{PLAIN}}{self.password}\n")
            ports = {"port": free_port(), "tls_port": free_port()}
            (folder / "nginx.conf").write_text(CONFIGURATION % {"host": HOST, **ports})
            program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or "nginx"
            command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
            stack.enter_context(running(command, ports["port"]))
            self.url = f"http://{HOST}:{ports['port']}"
            self.tls_url = f"https://{HOST}:{ports['tls_port']}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def publish(self, path, name=None):
        """Serves a file without copying it, and gives the path part of its URL."""
        link = self.files / (name or Path(path).name)
        link.unlink(missing_ok=True)
        link.symlink_to(Path(path).resolve())
        return "/" + quote(link.name)

    def sign(self, published, note):
        """The path and query of a signed URL. The signature covers `note` exactly as written."""
        path = f"/signed{published}"
        digest = hashlib.md5(f"{note}{unquote(path)}".encode()).digest()
        return f"{path}?note={note}&signature={base64.urlsafe_b64encode(digest).decode()}"


def make_certificate(folder):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        f" -subj /CN=loopback -addext subjectAltName=IP:{HOST} -addext basicConstraints=CA:FALSE"
        " -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"
