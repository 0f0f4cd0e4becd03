"""The manual's links lead somewhere, and its reference pages agree with the code."""

import inspect
import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
import typer.main

import penbot
from penbot.cli import application

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("**/*.md")])
COMMANDS = typer.main.get_command(application()).commands
FLAG = r"(?<![\w*-])--?[a-z][a-z-]*"


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def section(page, heading):
    return re.search(rf"(?msi)^#+ {heading}\n(.*?)(?=^#|\Z)", prose(DOCS / page))[1]


def first_cells(text):
    return " ".join(re.findall(r"(?m)^\| (.*?) \|", text))


def listed_options(heading):
    """Those in the section's table, and those that its "It takes" sentence names or links to."""
    text = section("commands.md", heading)
    shared = " ".join(re.findall(r"(?ms)^It (?:also )?takes .*?\.$", text))
    groups = [listed_options(f"{group} options") for group in re.findall(r"\(#(\w+)-options\)", shared)]
    return set(re.findall(FLAG, f"{first_cells(text)} {shared}")).union(*groups)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_every_page_is_within_two_links_of_the_readme():
    near = {target for target, _ in links(ROOT / "README.md") if target.suffix == ".md"}
    reached = near | {target for page in near for target, _ in links(page)}
    assert set(DOCS.glob("**/*.md")) <= reached


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_lists_just_the_options_that_a_command_has(name):
    real = {flag for option in COMMANDS[name].params for flag in option.opts + option.secondary_opts if flag[0] == "-"}
    assert listed_options(name) - {"--json"} == real - {"--json"}
    assert ("--json" in real) == (name not in {"emulate", "studio"})
    assert f"[`{name}`](#{name})" in section("commands.md", "Commands")


def test_the_reference_names_all_of_the_api():
    named = set(re.findall(r"`(\w+)[`(]", prose(DOCS / "python.md")))
    assert set(penbot.__all__) <= named


def keywords(function):
    """Its parameters, with those that `**choices: Unpack[Choices]` stands for."""
    for name, parameter in inspect.signature(function).parameters.items():
        packed = get_args(parameter.annotation) if parameter.kind is parameter.VAR_KEYWORD else ()
        yield from get_type_hints(packed[0]) if packed else [name]


def test_the_documented_keywords_exist():
    calls = re.findall(r"`(\w+)\(([^`]*)\)`", first_cells(prose(DOCS / "python.md")))
    calls = [(name, arguments) for name, arguments in calls if not hasattr(penbot.Operator, name)]
    assert {name for name, _ in calls} >= {name for name in penbot.__all__ if name.islower()}
    for name, arguments in calls:
        after_the_star = re.findall(r", (\w+)", arguments.partition("*")[2])
        assert set(after_the_star) <= set(keywords(getattr(penbot, name))), name


def test_every_machine_and_rig_is_in_its_table():
    def names(*sections):
        return set(re.findall(r"`([\w-]+)`", " ".join(first_cells(section(*where)) for where in sections)))

    assert names(("machines.md", "Plotters")) - {"--machine"} == set(penbot.profile_names())
    assert names(("machines.md", "Arms")) - {"--machine"} == set(penbot.arm_names())
    assert names(("simulator.md", "Rigs"), ("arms/simulating.md", "Rigs")) - {"--rig"} == set(penbot.rig_names())


def test_every_format_of_a_job_is_in_the_reference():
    machines = map(penbot.load_machine, [*penbot.profile_names(), *penbot.arm_names()])
    suffixes = {suffix.lstrip(".") for machine in machines for suffix in penbot.formats_for(machine)}
    assert suffixes <= set(re.findall(r"`\.([\w.]+)`", first_cells(section("formats.md", "Formats"))))


def test_the_benchmark_commands_name_real_modules_and_options():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", " ")
    commands = re.findall(r"python -m benchmarks\.(\w+)([^`\n]*)", manual)
    assert commands
    for module, arguments in commands:
        source = (ROOT / "benchmarks" / f"{module}.py").read_text(encoding="utf-8")
        for flag in re.findall(FLAG, arguments):
            assert f'"{flag}"' in source, f"{module} {flag}"
