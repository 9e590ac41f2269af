"""Lay out the manual for Sphinx: the Markdown as it is, the examples as pages, and a page for each public name.

They go to build/pages, which is made anew each time.
"""

import inspect
import re
import shutil
from pathlib import Path

import corank

ROOT = Path(__file__).resolve().parents[2]

# Pages by the reader's job. One that is not listed goes under "More", and a name without a page is passed over.
NAVIGATION = {
    "Start here": "docs/tutorial docs/gallery",
    "Check a picture": "docs/diagnosis docs/explain docs/draw docs/report",
    "Score and compare": "docs/choosing docs/measures docs/settings docs/papers",
    "Bring your data": "docs/input docs/command docs/single-cell docs/migrating",
    "Run it in production": "docs/scale docs/pipelines docs/saving",
    "Look something up": "docs/api reference/index examples/index CHANGELOG",
    "The project": "docs/verification docs/performance docs/architecture CONTRIBUTING tests/data/README",
}

_LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def gather(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    pages = _manual(folder) | _examples() | _reference()
    pages["docs/api"] = _linked_to_the_reference(pages["docs/api"], pages)
    sections = {title: [name for name in names.split() if name in pages] for title, names in NAVIGATION.items()}
    listed = {"index", *(name for names in sections.values() for name in names)}
    sections["More"] = [
        name for name in pages if name not in listed and not name.startswith(("reference/", "examples/"))
    ]
    pages["index"] += "".join(
        _contents(names, f"caption: {title}", "hidden:") for title, names in sections.items() if names
    )
    for name, text in pages.items():
        path = folder / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _manual(folder: Path) -> dict[str, str]:
    """The Markdown, and all that it links to. Files that are no pages are copied to the folder."""
    pages, found = {}, [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]

    def follow(link: re.Match[str], page: Path) -> str:
        target = (page.parent / link[1]).resolve()
        if target == ROOT / "README.md":
            return "](/index.md"
        if target.is_relative_to(ROOT / "examples") and target.exists():
            return f"](/examples/{'index' if target.is_dir() else target.stem}.md"
        if target.is_file() and target.suffix == ".md":
            found.extend({target} - {*found})
        elif target.is_file():
            copy = folder / target.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, copy)
        return link[0]  # Sphinx reports one that leads nowhere.

    for page in found:
        name = "index" if page == ROOT / "README.md" else page.relative_to(ROOT).with_suffix("").as_posix()
        pages[name] = _LOCAL_LINK.sub(lambda link, page=page: follow(link, page), page.read_text(encoding="utf-8"))
    return pages


def _examples() -> dict[str, str]:
    scripts = sorted((ROOT / "examples").glob("*.py"))
    pages = {
        f"examples/{path.stem}": f"# `{path.name}`\n\n````python\n{path.read_text(encoding='utf-8')}````\n"
        for path in scripts
    }
    return pages | {"examples/index": "# Examples\n" + _contents([path.stem for path in scripts])}


def _reference() -> dict[str, str]:
    """From the docstrings."""
    pages, groups = {}, {"Functions": [], "Results and other classes": [], "Figures": [], "Coming from sneer": []}
    for module, group in ((corank, "Functions"), (corank.plot, "Figures"), (corank.sneer, "Coming from sneer")):
        for name in sorted(module.__all__, key=str.lower):
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                # Some file systems would take the page of a class for that of the function which makes it.
                page, directive = (
                    f"class.{path}",
                    f"autoclass:: {path}\n   :members:\n   :exclude-members: {_hidden(value)}",
                )
            elif inspect.isfunction(value):
                page, directive = path, f"autofunction:: {path}"
            else:
                continue
            groups["Results and other classes" if inspect.isclass(value) else group].append(page)
            pages[f"reference/{page}"] = f"# {path.removeprefix('corank.')}\n\n```{{eval-rst}}\n.. {directive}\n```\n"
    lists = (f"\n## {title}\n{_contents(names, 'titlesonly:')}" for title, names in groups.items())
    return pages | {"reference/index": "# Functions and classes\n" + "".join(lists)}


def _linked_to_the_reference(text: str, pages: dict[str, str]) -> str:
    """Make a link of each name in code that has a page, unless it is part of a link."""

    def link(code: re.Match[str]) -> str:
        names = (f"reference/{kind}corank.{module}{code[1]}" for kind in ("", "class.") for module in ("", "sneer."))
        return next((f"[{code[0]}](/{name}.md)" for name in names if code[1] and name in pages), code[0])

    return re.sub(r"\[[^]]*\]|`(\w+)`", link, text)


def _hidden(result: type) -> str:
    """Results are made by functions, not by hand. Fields that the docstring explains need no second entry."""
    explained = inspect.get_annotations(result) if "Attributes\n" in (result.__doc__ or "") else ()
    return ", ".join(["__init__", "__new__", *explained])


def _contents(names: list[str], *options: str) -> str:
    return "\n".join(["\n```{toctree}", *(f":{option}" for option in options), "", *names, "```\n"])


if __name__ == "__main__":
    gather(ROOT / "build" / "pages")
