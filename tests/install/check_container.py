"""The Dockerfile and the Compose file, as far as they can be checked with no container engine."""

import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.install.container import LAST, ROOT, SYSTEM_PATH, Image, moved
from tests.support.processes import Server, free_port, wait_until
from tests.support.programs import require


def test_the_linters_find_nothing():
    lint = require("npx"), "--yes", "dockerfile-utils@0.16.3", "lint", "Dockerfile"
    assert subprocess.check_output(lint, cwd=ROOT, text=True) == ""
    subprocess.run([require("docker-compose"), "config", "--quiet"], cwd=ROOT, check=True)


def test_the_services_start_and_answer(tmp_path):
    image = Image(tmp_path)
    stage = LAST
    image.use(stage)
    assert int(image.user.split(":")[0]) > 0
    text = (ROOT / "compose.yaml").read_text()
    ports = {name: free_port() for name in yaml.safe_load(text)["services"]}
    text = re.sub(r"(node-\w+):8000", lambda found: f"127.0.0.1:{ports[found[1]]}", text)
    text = text.replace("0.0.0.0:8100", f"127.0.0.1:{ports['haproxy']}")
    compose = yaml.safe_load(moved(text, tmp_path))
    programs = Path(require("haproxy")).parent

    def in_container(name, command):
        service = compose["services"][name]
        environment = {"PATH": f"{programs}:{SYSTEM_PATH}", "HOME": tmp_path}
        if "build" in service:
            environment = image.environment | {
                "FORETYPE_HOST": "127.0.0.1",
                "FORETYPE_PORT": ports[name],
                "FORETYPE_CACHE_DIR": f"{image.environment['FORETYPE_CACHE_DIR']}/{name}",
            }
        environment |= service.get("environment", {})
        variables = [f"{name}={value}" for name, value in environment.items()]
        return ["env", "-i", "-C", image.directory, *variables, *command]

    def is_healthy(name):
        check = in_container(name, image.healthcheck)
        return subprocess.run(check, capture_output=True).returncode == 0

    with ExitStack() as stack:
        running, volumes = {}, {}
        for name, service in compose["services"].items():
            for other, need in service.get("depends_on", {}).items():
                if need["condition"] == "service_healthy":
                    wait_until(lambda other=other: is_healthy(other), 60)
                else:
                    assert running[other].popen.wait(120) == 0
            if isinstance(build := service.get("build"), dict) and build["target"] != stage:
                image.use(stage := build["target"])
            for config in service.get("configs", ()):
                Path(config["target"]).write_text(compose["configs"][config["source"]]["content"])
            for source, target, *_ in (each.split(":") for each in service.get("volumes", ())):
                if source.startswith("./"):
                    Path(target).symlink_to(ROOT / source)
                elif not Path(target).exists():
                    Path(target).symlink_to(volumes[source])
                volumes.setdefault(source, target)
            entrypoint = service.get("entrypoint", image.entrypoint if "build" in service else [])
            command = in_container(name, [*entrypoint, *service["command"]])
            running[name] = stack.enter_context(Server(*command, port=ports[name]))

        balancer = running["haproxy"].wait_for("/readyz")
        assert "Áo thun nam" in balancer.suggest("ao th")
        assert wait_until(lambda: is_healthy("node-0b") and is_healthy("node-1b"))
        assert running["node-0b"].stop() == 0
        assert not is_healthy("node-0b")
        assert balancer.suggest("haedphones")

    assert stage == "node"
    assert not [*(tmp_path / "opt/foretype").glob("lib/*/site-packages/pyarrow*")]
    assert "serve" in subprocess.check_output(
        in_container("routing", ["foretype", "-h"]), text=True
    )
    command = in_container("build", ["foretype", *compose["services"]["build"]["command"]])
    refusal = subprocess.run(command, capture_output=True, text=True)
    assert refusal.returncode == 1
    assert "is not installed" in refusal.stderr
    assert "Traceback" not in refusal.stderr
