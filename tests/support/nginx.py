"""A real nginx on a free loopback port, which shows a server under a sub-path."""

import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.programs import need
from tests.support.servers import free_port
from tests.support.waiting import eventually

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    """`url` is known before the start, so that the upstream can be given it as its public URL.

    To try another configuration, replace `site`, which is nginx's `server` block.
    """

    def __init__(self, upstream, path="/tools/grid"):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}{path}"
        self.site = f"""
            server {{
                listen 127.0.0.1:{self.port};
                location {path}/ {{ proxy_pass {upstream}/; proxy_http_version 1.1; }}
            }}
        """

    def __enter__(self):
        program = need("nginx")
        self._folder = tempfile.TemporaryDirectory(prefix="gridproof-nginx-")
        folder = Path(self._folder.name)
        paths = " ".join(f"{name}_temp_path {folder / name};" for name in _TEMPORARY)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
            f"http {{ access_log off; {paths}\n{self.site}\n}}"
        )
        self._process = subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"])
        eventually(self._listens)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def _listens(self):
        assert self._process.poll() is None, "nginx exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
