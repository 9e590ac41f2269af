"""The commands and their help. The work is imported only when one runs, so that help is quick."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from corank._cli.console import note, plain_messages
from corank._cli.diagnose_flags import DiagnoseFlags
from corank._cli.flags import with_flags
from corank._cli.gate_flags import GateFlags
from corank._cli.help import GroupedHelp
from corank._cli.outputs import Outputs
from corank._cli.paper_flags import PaperFlags
from corank._cli.reference_flags import ReferenceFiles
from corank._cli.sweep_flags import SweepFlags
from corank._core.errors import InputError
from corank._core.options import Options
from corank._io.anndata.choice import Choice
from corank._io.files.hints import AnnotationFlags, Hints
from corank._version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"corank {__version__}")
        raise typer.Exit


@app.callback()
def corank(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How far to trust a t-SNE, UMAP or PCA picture.

    \b
    Examples:
      corank demo
      corank diagnose data.csv umap.csv --labels kind
      corank draw data.csv -o map.csv --plot map.png
      corank score data.csv umap.csv --report report.html
    """


Basis = Annotated[
    list[str] | None, Option(metavar="NAME", help="Score this picture in an .h5ad against what it was made from.")
]
Address = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Picture = Annotated[
    Path | None, Option("-o", "--output", metavar="FILE", help="Write the chosen picture, as CSV or Parquet.")
]


@app.command(cls=GroupedHelp)
@with_flags
def diagnose(
    data: Annotated[str, Argument(metavar="DATA", help="The original points, one a row.")],
    embedding: Annotated[
        str | None, Argument(metavar="EMBEDDING", help="A picture of them, in 2 or 3 columns.")
    ] = None,
    *,
    basis: Basis = None,
    flags: DiagnoseFlags,
    scheduler: Address = None,
    outputs: Outputs,
    options: Options,
    hints: Hints,
    annotations: AnnotationFlags,
    choice: Choice,
    given: set[str],
) -> None:
    """Say in words what may be read from a picture, and what is wrong with it.

    It finds groups that are split or merged, misplaced points, and wrong sizes and distances.
    Files are read as by corank score.

    \b
    Examples:
      corank diagnose data.csv umap.csv --labels kind --plot findings.png
      corank diagnose cells.h5ad --basis umap --labels leiden --points cells.csv
      corank diagnose pcs.csv umap.csv --metadata cells.csv --batch donor
      corank diagnose data.npy tsne.npy --json --fail-on split,merged
    """
    from corank._cli.diagnose import run_diagnose
    from corank._cli.reading import InputFiles

    choice = replace(choice, metric=options.metric if "metric" in given else None)
    sources = InputFiles([data, *filter(None, [embedding])], basis or (), choice, hints, annotations=annotations)
    if not run_diagnose(sources, options, outputs, flags, scheduler=scheduler):
        raise typer.Exit(1)


@app.command(cls=GroupedHelp)
@with_flags
def draw(
    data: Annotated[str, Argument(metavar="DATA", help="The points to draw, one a row.")],
    *,
    output: Picture = None,
    start: Annotated[str | None, Option(metavar="FILE", help="Mend this picture of them.")] = None,
    basis: Annotated[
        str | None, Option(metavar="NAME", help="Mend this picture in an .h5ad, by what it was made from.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw before and after, as PNG, PDF or SVG.")] = None,
    cache: Annotated[Path | None, Option(metavar="FOLDER", help="Keep finished fits here, to resume from.")] = None,
    outputs: Outputs,
    options: Options,
    hints: Hints,
    choice: Choice,
    given: set[str],
) -> None:
    """Make an honest picture of the data, or mend your own.

    It fits a few candidates, diagnoses each, and keeps the one with the fewest faults.
    Files are read as by corank score.

    \b
    Examples:
      corank draw data.csv -o map.csv --plot map.png --labels kind --scale standard
      corank draw data.csv --start umap.csv -o mended.csv --report mended.html
      corank draw cells.h5ad --basis umap --labels leiden -o mended.csv
    """
    from corank._cli.draw import run_draw
    from corank._cli.reading import InputFiles

    choice = replace(choice, metric=options.metric if "metric" in given else None)
    sources = InputFiles([data, *filter(None, [start])], [basis] if basis else (), choice, hints)
    run_draw(sources, options, outputs, output, plot, cache)


@app.command(cls=GroupedHelp)
@with_flags
def score(
    data: Annotated[str, Argument(metavar="DATA", help="The original points, one a row.")],
    embeddings: Annotated[
        list[str] | None, Argument(metavar="EMBEDDING...", help="One or more layouts of those points.")
    ] = None,
    *,
    basis: Basis = None,
    baseline: Annotated[
        str | None, Option(metavar="pca", help="Add the plain PCA that any embedding ought to beat.")
    ] = None,
    candidates: Annotated[
        list[int] | None, Option(metavar="N", help="Also give the recall among this many; may be repeated.")
    ] = None,
    curves: Annotated[Path | None, Option(metavar="FILE", help="Write scores at every k, as CSV or Parquet.")] = None,
    scheduler: Address = None,
    reference: ReferenceFiles,
    gate: GateFlags,
    paper: PaperFlags,
    outputs: Outputs,
    options: Options,
    hints: Hints,
    choice: Choice,
    given: set[str],
) -> None:
    """Score embeddings against their data.

    Files may be CSV, TSV or spaced text (also .gz), .xlsx, .parquet, .npy, .npz, .mtx, .mat, .h5ad
    or a folder from Cell Ranger.
    FILE:KEY chooses an array or a sheet.

    \b
    Examples:
      corank score data.csv umap.csv --labels kind -k 10 -k 50
      corank score data.npy umap.npy tsne.npy --baseline pca --report report.html
      corank score cells.h5ad --basis umap --labels leiden --points cells.csv
      corank score counts.tsv map.csv --transpose --embedding-columns 'UMAP*'
      corank score tfidf.npz map.npy --metric cosine --queries 1000 --json
      corank score data.csv umap.csv tsne.csv --latex --measures trustworthiness,spearman_r
      corank score new.npy new_umap.npy --reference train.npy --reference-embedding train_umap.npy
      corank score v.npy pca.npy bits.npy --metric cosine --embedding-metric bits=bits --candidates 40
      corank score data.csv umap.csv --fail-under trustworthiness=0.9 --max-dropped 0.01
      corank score data.npy e.npy --against last.corank --max-drop qnx@10=0.02
    """
    from corank._cli.reading import InputFiles
    from corank._cli.score import run_score

    choice = replace(choice, metric=options.metric if "metric" in given else None)
    sources = InputFiles([data, *(embeddings or ())], basis or (), choice, hints, reference)
    if not run_score(
        sources,
        options,
        outputs,
        gate,
        paper,
        curves=curves,
        candidates=candidates or [],
        baseline=baseline,
        scheduler=scheduler,
    ):
        raise typer.Exit(1)


@app.command(cls=GroupedHelp)
@with_flags
def sweep(
    data: Annotated[str, Argument(metavar="DATA", help="The original points, one a row.")],
    *,
    flags: SweepFlags,
    output: Picture = None,
    scheduler: Address = None,
    outputs: Outputs,
    options: Options,
    hints: Hints,
) -> None:
    """Fit methods with several settings and seeds, and say which to choose.

    \b
    Examples:
      corank sweep data.csv --method tsne --set perplexity=5,30,100 --set init=random
      corank sweep cells.h5ad:X_pca --method umap --set n_neighbors=5,15,50 --null --cache runs
      corank sweep data.csv --method umap --method tsne --set perplexity=10,50 -o map.csv
    """
    from corank._cli.reading import InputFiles
    from corank._cli.sweep import run_sweep

    run_sweep(InputFiles([data], (), Choice(), hints), options, outputs, flags, output, scheduler)


@app.command()
def demo(
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an interactive HTML report.")] = None,
) -> None:
    """Diagnose and score PCA and t-SNE of 1,797 handwritten digits."""
    with plain_messages():
        from corank._cli.demo import examine_digits
        from corank._io.files.writers import check_outputs

        check_outputs([], [report] if report else [], [])
        note("Fitting PCA and t-SNE to the digits that come with scikit-learn...")
        diagnoses, result = examine_digits()
        if report:
            from corank._report.page import page_of
            from corank._report.subject import Subject

            page_of(Subject(result, diagnoses)).save(report)
        for name, diagnosis in diagnoses.items():
            print(f"{name}\n{diagnosis}\n")
        print(f"Side by side\n{result}")
        if report:
            print(f"\nReport: {report.resolve()}")


@app.command("report")
def report_saved(
    saved: Annotated[Path, Argument(metavar="SAVED", help="A file from --save.")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The HTML file to write.")],
) -> None:
    """Turn a saved result into an interactive HTML report.

    \b
    Example:
      corank report result.corank -o report.html
    """
    with plain_messages():
        from corank._io.files.writers import check_outputs
        from corank._report.page import Result, report
        from corank._results.loading import load
        from corank._results.paper_table import Table

        check_outputs([], [output], [saved])
        if not isinstance(result := load(saved), Result):
            held = (
                "a table for a paper"
                if isinstance(result, Table)
                else f"a result without a picture ({type(result).__name__})"
            )
            raise InputError(f"{saved} holds {held}. Save the results that it was made of, and report those.")
        report(result, output)
        note(f"Wrote {output}.")


@app.command()
def measures() -> None:
    """List the measures: what each asks, its range, and what it needs."""
    from corank._cli.output import describe_measures

    print(describe_measures())


def main() -> None:
    app(prog_name="corank")
