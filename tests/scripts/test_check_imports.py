"""The check of imports finds what it is there to find."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "check_imports.py"))["faults"]

SOUND = {
    "src/lib.rs": "mod io; mod task; pub use task::Task;",
    "src/io/mod.rs": "mod sink; mod source; pub(crate) use sink::Sink; pub use source::{Source as Input};",
    "src/io/sink.rs": "use super::source::Source;",
    "src/io/source.rs": '// use super::Sink;\nconst A: &str = "crate::task";\n#[cfg(test)]\nmod tests { use crate::Task; }',
    "src/task/mod.rs": "use crate::io::{self, Sink};",
    "cli/src/lib.rs": "mod args; mod info; fn main() { info::run() }",
    "cli/src/args.rs": "use crate::info;",
    "cli/src/info.rs": "",
}


@pytest.mark.parametrize(
    ("file", "code", "words"),
    [
        ("src/io/sink.rs", "use crate::io::Input;", None),
        ("src/io/sink.rs", "fn f() { if reuse && g() { h(); } }", None),
        ("src/io/source.rs", "use super::{Input, Sink};", "a circle in crate::io"),
        ("src/io/source.rs", "fn f() { crate::io::Sink::open() }", "a circle in crate::io"),
        ("src/io/source.rs", "use crate::{io::{Input}, Task};", "io::source imports task, which lies above it"),
        ("cli/src/info.rs", "use crate::args::Arguments;", "cli: a circle"),
        ("cli/src/info.rs", "fn f() { super::main() }", "cli: a circle"),
    ],
)
def test_one_line_makes_a_fault(tmp_path, file, code, words):
    for name, content in {**SOUND, file: code + "\n" + SOUND[file]}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    found = faults(tmp_path)
    assert [words in fault for fault in found] == ([True] if words else [])
