"""A command's help, with its flags grouped by purpose."""

from typing import Any

from typer.core import TyperCommand

_OTHER = "Other options"

# A flag stands under the first title that lists it, in this order. One that none lists stands last.
_SECTIONS = {
    "Most used": "--output --method --set --seeds --labels --basis --start -k --metric --scale --plot --report",
    "Asking about groups": "--between --explain --batch --metadata --texts",
    "What is fitted": "--null --supervised --cache",
    "What is measured": "--baseline --embedding-metric --extra --candidates --landmarks --ties --seed",
    "Output": "--json --points --curves --save --latex --markdown --measures --methods",
    "A quality gate": "--fail-on --fail-under --against --max-drop --per-label --max-dropped",
    "Columns, rows and labels": "--columns --embedding-columns --id-column --transpose --shared-rows --by-position "
    "--missing --keep-label --similar-labels",
    "Text files": "--first-row --decimal --encoding",
    "The data in an .h5ad file": "--use-rep --n-pcs --neighbors-key",
    "New points": "--reference --reference-embedding --reference-labels",
    "Large data": "--max-k --queries --approximate --jobs --engine --device --scheduler",
}
_TITLES = {flag: title for title, flags in _SECTIONS.items() for flag in flags.split()}


class GroupedHelp(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Arguments", *_SECTIONS, _OTHER)}
        listed = {flag: each for flag in _TITLES for each in self.get_params(ctx) if flag in each.opts}
        titles = {each.name: _TITLES[flag] for flag, each in listed.items()}
        for parameter in dict.fromkeys([*listed.values(), *self.get_params(ctx)]):
            if row := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                sections["Arguments" if is_argument else titles.get(parameter.name, _OTHER)].append(row)
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
