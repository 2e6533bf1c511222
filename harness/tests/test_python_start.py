"""What the sandbox does as each Python starts saves time, and changes nothing that a program computes."""

import sys

# The SDK's own method, on a class that counts the schemas that it builds.
SYNAPSE = """class Synapse:
    built = 0
    @classmethod
    def model_json_schema(cls):
        Synapse.built += 1
        return {"required": [cls.__name__]}
    def get_required_fields(self):
        schema = self.__class__.model_json_schema()
        return schema.get("required", [])
"""
ASKS = """from bittensor.core.synapse import Synapse
class Other(Synapse): pass
Other().get_required_fields().append("changed")
print("saw", *[each().get_required_fields() for each in (Synapse, Other, Other)], Synapse.built)
"""


def printed(user, command):
    return user.run("check", "--run-validator", command.replace("python", sys.executable), code=2)


def test_a_program_keeps_its_own_path_and_its_own_sitecustomize(user):
    user.write("own/sitecustomize.py", "import sys; sys.customised = 'by the team'")
    user.write(
        "show.py",
        "import os, sys\n"
        "ours = [each for each in sys.path if '.sandbox' in each]\n"
        "print('saw', os.environ.get('PYTHONPATH'), ours, getattr(sys, 'customised', 'plain'))",
    )
    output = printed(user, "env -u PYTHONPATH python show.py; PYTHONPATH=own python show.py")
    assert "saw None [] plain" in output and "saw own [] by the team" in output, output


def test_required_fields_are_worked_out_once_for_each_class_unless_the_sdk_has_changed(user):
    changed = SYNAPSE.replace('schema.get("required", [])', 'sorted(schema["required"])')
    for folder, source in [("stock", SYNAPSE), ("changed", changed)]:
        user.write(f"{folder}/bittensor/__init__.py", "")
        user.write(f"{folder}/bittensor/core/synapse.py", source)
        user.write(f"{folder}/ask.py", ASKS)
    output = printed(user, "python stock/ask.py; python changed/ask.py")
    assert all(f"saw ['Synapse'] ['Other'] ['Other'] {built}" in output for built in (2, 4)), output


def test_a_module_is_compiled_once_outside_the_project_and_again_when_it_changes(user):
    # Python warns of this as it compiles, and not when it loads what it has compiled.
    user.write("module.py", "print('saw', 1 is 1)")
    run = "python -c 'import module'"
    output = printed(user, f"{run}; {run}; echo 'print(\"saw\", 22)' >module.py; {run}; ls -d __pycache__")
    assert output.count("SyntaxWarning") == 1 and "saw 22" in output and "No such file" in output, output
