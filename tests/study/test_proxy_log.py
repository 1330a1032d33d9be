import http.client
import os
import ssl
from contextlib import closing

import proxy
import pytest
from loopback import free_port


@pytest.mark.parametrize("without", [(), ("error_log",)])
def test_nginx_logs_no_rater_while_the_app_is_down(tmp_path, capfd, without):
    if not proxy.NGINX and not os.environ.get("CI"):
        pytest.skip("no nginx: install it")
    with proxy.nginx(tmp_path, f"http://127.0.0.1:{free_port()}", without) as address:
        trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        trust.check_hostname = False
        host = address.removeprefix("https://")
        with closing(http.client.HTTPSConnection(host, context=trust)) as connection:
            connection.request("GET", "/?study=key&PROLIFIC_PID=5f3a")
            assert connection.getresponse().status == 502
    log = capfd.readouterr().err
    assert ("5f3a" in log, "client: 127.0.0.1" in log) == (bool(without), bool(without))
