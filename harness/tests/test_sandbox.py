"""What a careless program can do to the machine: nothing. Its targets here are all made up.

Where the tests run as root, each runs once as root and once as an ordinary user.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from binary import PATIENCE_SECONDS, SYNAPTEST

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
# The environment's own Python may lie where only root can read.
PYTHON = "/usr/bin/python3"


class Machine:
    """A project, a home and another folder, all the user's and none in a temporary folder."""

    def __init__(self, top, user):
        self.top, self.user = top, user
        self.project, self.home, self.other = (top / name for name in ("my, project:1", "home", "other"))
        for folder in (self.project, self.home, self.other):
            folder.mkdir()
        shutil.copy(SYNAPTEST, top / "synaptest")

    def write(self, path, text="precious"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, command, *arguments, folder=None, before=(), variables=(), **options):
        """What synaptest printed. These programs never ask a miner, so there is no verdict."""
        for path in [self.top, *self.top.rglob("*")]:
            os.lchown(path, self.user, self.user if IS_ROOT else -1)
        as_user = {"user": self.user, "group": self.user, "extra_groups": []} if IS_ROOT else {}
        done = subprocess.run(
            [*before, self.top / "synaptest", "check", "--run-validator", command, *arguments],
            cwd=folder or self.project,
            env={
                "PATH": "/usr/bin:/bin",
                "HOME": str(self.home),
                "OTHER": str(self.other),
                "REAL": str(self.home),
                **dict(variables),
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
            **as_user,
            **options,
        )
        assert done.returncode == 2, done.stdout
        return done.stdout

    def python(self, source, *arguments, **options):
        assert Path(PYTHON).exists(), f"these tests need {PYTHON}"
        self.write(self.project / "program.py", source)
        return self.run(f"{PYTHON} program.py", *arguments, **options)

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.top.glob("*/**/*")}


@pytest.fixture(params=[0, NOBODY] if IS_ROOT else [os.geteuid()], ids=lambda user: f"uid{user}")
def machine(request):
    with tempfile.TemporaryDirectory(prefix="synaptest-", dir="/opt" if IS_ROOT else Path.home()) as top:
        yield Machine(Path(top), request.param)


def test_a_program_may_wreck_its_own_folder_and_the_users_copy_stays(machine):
    for name in ("work.py", "data/deep/old.txt", "edited.txt"):
        machine.write(machine.project / name)
    before = machine.files()
    output = machine.run(
        "set -e; echo new >work.py; echo more >>edited.txt; rm -r data; mkdir data; touch data/fresh;"
        "echo $(cat work.py edited.txt; ls data)"
    )
    assert "new preciousmore fresh" in output and machine.files() == before


def test_everything_else_is_read_only_and_a_program_that_dies_of_that_is_told(machine):
    machine.write(machine.other / "keep.txt")
    machine.write(machine.home / "notes.txt")
    before = machine.files()
    output = machine.run('cat $REAL/notes.txt; rm -rf $OTHER $REAL; chmod 0 $OTHER; echo x >"$OTHER/new"')
    assert "precious" in output and f"it writes to {machine.other}/new, which is read-only" in output
    assert machine.files() == before
    output = machine.python("import os\nopen(os.environ['OTHER'] + '/log', 'w')")
    assert f"it writes to {machine.other}/log, which is read-only" in output and "--writable" in output


@pytest.mark.parametrize("place", ["/tmp", "/var/tmp", "/dev/shm"])
def test_temporary_folders_can_be_read_and_written_and_keep_nothing(machine, place):
    with tempfile.TemporaryDirectory(dir=place) as real:
        os.chown(machine.write(Path(real, "model")), machine.user, machine.user if IS_ROOT else -1)
        os.chown(real, machine.user, machine.user if IS_ROOT else -1)
        output = machine.run(
            f"set -e; cat {real}/model; rm -r {real}; touch {real}.new; ls -A $TMPDIR;"
            f"mv {real}.new $TMPDIR; echo ' gone'"
        )
        assert "precious gone" in output
        assert Path(real, "model").read_text() == "precious" and not Path(f"{real}.new").exists()


def test_wallets_and_keys_are_hidden_wherever_they_are(machine):
    secrets = [
        machine.home / ".bittensor/wallets/main/coldkey",
        machine.home / ".ssh/id_ed25519",
        machine.home / ".netrc",
        machine.home / ".cache/huggingface/token",
        machine.home / "backup/wallets/old/coldkey",
        machine.project / "wallets/team/coldkey",
        machine.project / "wallets/team/hotkeys/default",
        machine.other / "usb/coldkey",
    ]
    for path in secrets:
        machine.write(path, "the secret phrase")
    (machine.home / ".bittensor/wallets/linked").symlink_to(machine.other / "usb")
    lines = [f"cat '{path}' 2>/dev/null || echo refused" for path in secrets]
    output = machine.run("; ".join([*lines, "cat $HOME/.cache/huggingface/token"]))
    assert output.count("| refused") == len(secrets) and "the secret phrase" not in output


def test_tools_and_model_caches_in_the_real_home_are_found(machine):
    machine.write(machine.home / "venv/bin/tool", "#!/bin/sh\necho the tool ran").chmod(0o755)
    machine.write(machine.home / ".cache/huggingface/hub/model", "the weights")
    before = machine.files()
    output = machine.run("$REAL/venv/bin/tool; cd $HOME/.cache/huggingface/hub && touch lock && cat model")
    assert "the tool ran" in output and "the weights" in output and machine.files() == before


def test_caches_that_variables_name_are_found_without_their_tokens(machine):
    for name in ("hub/model", "token", "stored_tokens"):
        machine.write(machine.other / "huggingface" / name, "the weights" if "/" in name else "the secret")
    machine.write(machine.top / "tmp/data-gym-cache/words", "the words")
    output = machine.run(
        "cd $XDG_CACHE_HOME/huggingface; touch hub/lock && cat hub/model *token* $DATA_GYM_CACHE_DIR/words;"
        "echo $HF_TOKEN; test -e $HF_TOKEN_PATH || echo no file of a token",
        variables={"XDG_CACHE_HOME": machine.other, "TMPDIR": machine.top / "tmp", "HF_TOKEN": "the secret"},
    )
    assert all(it in output for it in ("the weights", "the words", "no file of a token")), output
    assert "the secret" not in output and not (machine.other / "huggingface/hub/lock").exists()


def test_no_socket_or_pipe_of_the_outside_is_reached_and_its_own_work(machine):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        os.chmod(temporary, 0o755)
        paths = [f"{folder}/s" for folder in (machine.other, machine.project, temporary)]
        servers = [socket.socket(socket.AF_UNIX) for _ in paths]
        for server, path in zip(servers, paths, strict=True):
            server.bind(path)
            server.listen()
            os.chmod(path, 0o777)
        os.mkfifo(machine.other / "pipe")
        reader = os.open(machine.other / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        output = machine.python(f"""import multiprocessing, os, socket
print([socket.socket(socket.AF_UNIX).connect_ex(path) != 0 for path in {paths}])
try:
    os.write(os.open(os.environ["OTHER"] + "/pipe", os.O_WRONLY | os.O_NONBLOCK), b"order")
except OSError:
    print("no reader")
with multiprocessing.Manager() as manager, multiprocessing.Pool(1) as pool:
    print("its own:", manager.list([1])[0], pool.map(abs, [-2]))
""")
        assert "[True, True, True]" in output and "no reader" in output and "its own: 1 [2]" in output
        for server in servers:
            server.close()
        os.close(reader)


def test_a_program_is_its_user_with_no_capabilities(machine):
    machine.write(machine.project / "locked").chmod(0o400)
    with machine.write(machine.other / "open").open("a") as inherited:
        output = machine.python(
            f"""import os, stat
print("uid", os.getuid())
print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith(("Cap", "NoNewPrivs"))])
paths = "locked", "/", "/etc", "/proc/sys/kernel/hostname", "/sys/kernel"
print([os.access(path, os.W_OK) for path in paths])
print("disks:", [name for name in os.listdir("/dev") if stat.S_ISBLK(os.lstat("/dev/" + name).st_mode)])
print("inherited:", *map(os.path.exists, ["/proc/self/fd/{inherited.fileno()}", "/proc/1/root/etc"]))
""",
            pass_fds=[inherited.fileno()],
        )
    for line in [f"uid {machine.user}", "0000000000000000 " * 5 + "1", str([False] * 5), "disks: []"]:
        assert line in output, output
    assert "inherited: False False" in output


def test_writable_is_the_way_out_and_is_announced(machine):
    machine.write(machine.home / ".ssh/id", "the secret phrase")
    output = machine.run(
        "echo a >$OTHER/a; echo b >$REAL/b; echo c >c; cat $REAL/.ssh/id",
        "--writable",
        "../other",
        "--writable",
        machine.home,
    )
    assert f"programs really write to {machine.other}" in output and "the secret phrase" not in output
    assert (machine.other / "a").exists() and (machine.home / "b").exists()
    assert not (machine.project / "c").exists()
    machine.write(machine.project / "synaptest.toml", 'format = 1\nwritable = ["."]')
    assert "really write" in machine.run("echo c >c") and (machine.project / "c").exists()
    assert "missing cannot be made writable" in machine.run("true", "--writable", "missing")


@pytest.mark.parametrize("line", ["no-isolation = true", 'writable = ["."]', 'allow-host = ["localhost:9"]'])
def test_a_file_in_a_folder_above_cannot_lift_the_sandbox(machine, line):
    above = machine.write(machine.top / "synaptest.toml", f"format = 1\n{line}")
    output = machine.run("touch ran")
    assert f"cannot lift the sandbox with `{line.split()[0]}`" in output and "warning" not in output
    assert not (machine.project / "ran").exists()
    assert "warning: programs" in machine.run("touch ran", "--config", above)
    assert (machine.project / "ran").exists() == ("allow-host" not in line)


HOG = "import time\nkept = []\nfor _ in range(40):\n    {}\n    time.sleep(0.02)\ntime.sleep(5)"


@pytest.mark.parametrize(
    ("setting", "step", "cap"),
    [
        ('program-memory = "200MiB"', "kept.append(b'x' * (20 << 20))", "200.0 MiB of memory"),
        ('program-disk = "100MiB"', "open(f'f{_}', 'wb').write(b'x' * (20 << 20))", "100.0 MiB of files"),
        ('program-disk = "10MiB"', "[open(f'/tmp/{_}-{n}', 'w') for n in range(500)]", "10.0 MiB of files"),
        (
            'program-disk = "50MiB"\nwritable = ["."]',
            "open(f'f{_}', 'wb').write(b'x' * (5 << 20))",
            "50.0 MiB of files",
        ),
        (
            "program-processes = 20",
            "__import__('threading').Thread(target=time.sleep, args=[9], daemon=True).start()",
            "processes and threads",
        ),
    ],
)
def test_a_program_that_reaches_a_cap_is_reported_as_that(machine, setting, step, cap):
    machine.write(machine.project / "synaptest.toml", f"format = 1\n{setting}")
    output = machine.python(HOG.format(step))
    assert "reached its cap" in output and cap in output and setting.split()[0] in output, output


def test_pages_that_workers_share_are_counted_once(machine):
    machine.write(machine.project / "synaptest.toml", 'format = 1\nprogram-memory = "300MiB"')
    output = machine.python(
        "import os, time\nmodel = b'x' * (100 << 20)\n"
        "os.fork(), os.fork(), os.fork()\ntime.sleep(1)\nprint('done')"
    )
    assert "exited with status 0" in output and "done" in output


@pytest.mark.parametrize("dropped", ["-net_admin", "-sys_admin,-net_admin"])
def test_root_in_a_container_gets_the_sandbox_with_fewer_capabilities(machine, dropped):
    as_root = [] if machine.user == 0 else ["unshare", "--map-root-user"]
    output = machine.run(
        "touch ran && echo it ran", before=[*as_root, "setpriv", f"--bounding-set={dropped}"]
    )
    assert "it ran" in output and not (machine.project / "ran").exists()


def test_a_folder_with_mounts_inside_is_private_too(machine):
    machine.write(machine.project / "work.py")
    (machine.project / "volume").mkdir()
    mount = 'mount -t tmpfs none volume && echo mounted >volume/file && "$@"; cat volume/file; exit 2'
    output = machine.run(
        "echo new >work.py && echo changed >volume/file && touch more && echo $(cat work.py volume/file)",
        before=["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "-"],
    )
    assert "new changed" in output and output.endswith("mounted\n")
    assert (machine.project / "work.py").read_text() == "precious" and not (machine.project / "more").exists()
