"""A real nginx on loopback, in front of the app."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from loopback import free_port

DOCUMENTED = Path(__file__).parents[2] / "docs" / "nginx.conf"
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, upstream, without=()):
    """With the documented set-up, less its lines that hold any text in ``without``."""
    port = free_port()
    certificate = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=localhost"]
    files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run(
        ["openssl", "req", "-x509", "-nodes", *certificate, *files],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    lines = DOCUMENTED.read_text(encoding="utf-8").splitlines(keepends=True)
    server = "".join(line for line in lines if not any(text in line for text in without))
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:8501": upstream,
        "/etc/ssl/cap": str(folder),
    }.items():
        assert theirs in server
        server = server.replace(theirs, ours)
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in _TEMPORARY)
    main = f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ {temporary}\n{server} }}")
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            while not _listening(port):
                assert process.poll() is None
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
