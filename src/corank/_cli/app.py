"""The commands and their help. The work is imported only when one runs, so that help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from corank._cli.console import note, plain_messages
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
      corank score data.csv umap.csv --report report.html
    """


@app.command()
def score(
    data: Annotated[str, Argument(metavar="DATA", help="The original points, one a row.")],
    embeddings: Annotated[
        list[str] | None, Argument(metavar="EMBEDDING...", help="One or more layouts of those points.")
    ] = None,
    labels: Annotated[str | None, Option(metavar="FILE_OR_COLUMN", help="A class for each point.")] = None,
    k: Annotated[
        list[int] | None, Option("-k", metavar="K", help="Neighborhood size; may be repeated. [default: 20]")
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="M", help="Of the data: a SciPy name, or precomputed. [default: euclidean]")
    ] = None,
    embedding_metric: Annotated[str, Option(metavar="M", help="Of the embeddings.")] = "euclidean",
    ties: Annotated[str, Option(metavar="index|random", help="How equal distances are ordered.")] = "index",
    max_k: Annotated[int | None, Option(metavar="K", help="Stop the curves here, which is faster.")] = None,
    queries: Annotated[int | None, Option(metavar="N", help="Estimate from N points, each ranked against all.")] = None,
    extra: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also collect this measure; may be repeated.")
    ] = None,
    landmarks: Annotated[int | None, Option(metavar="N", help="Points to use for topological_h1.")] = None,
    missing: Annotated[str, Option(metavar="raise|drop", help="What to do with rows that lack values.")] = "raise",
    seed: Annotated[int, Option(metavar="S", help="For sampled queries, random ties and clusters.")] = 0,
    jobs: Annotated[int, Option(metavar="N", help="Threads; -1 is every core.")] = -1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    basis: Annotated[
        list[str] | None, Option(metavar="NAME", help="Score this picture in an .h5ad against what it was made from.")
    ] = None,
    use_rep: Annotated[str | None, Option(metavar="KEY", help="With --basis: the data, if not as recorded.")] = None,
    n_pcs: Annotated[int | None, Option(metavar="N", help="With --basis: use the first N columns of the data.")] = None,
    neighbors_key: Annotated[str | None, Option(metavar="KEY", help="With --basis: the neighbor graph.")] = None,
    columns: Annotated[
        list[str] | None, Option(metavar="LIST", help="The data's columns to score, as in a,b or 'PC*' or 2-31.")
    ] = None,
    embedding_columns: Annotated[list[str] | None, Option(metavar="LIST", help="Likewise, of the embeddings.")] = None,
    id_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A column that names the rows, by name or number, or 'none'; may be repeated."),
    ] = None,
    transpose: Annotated[bool, Option("--transpose", help="The data has its points in columns.")] = False,
    shared_rows: Annotated[bool, Option("--shared-rows", help="Score only the rows that the files share.")] = False,
    by_position: Annotated[
        bool, Option("--by-position", help="Pair rows in order, where files share no identifiers.")
    ] = False,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of text files, such as shift_jis.")] = None,
    keep_label: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word such as NA that names a class; may be repeated.")
    ] = None,
    first_row: Annotated[
        str | None, Option(metavar="header|data", help="What a first row is, where it could be either.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, where it could be either.")] = None,
    similar_labels: Annotated[
        str | None, Option(metavar="merge|keep", help="Whether Oak and oak are one class.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="pca", help="Add the plain PCA that any embedding ought to beat.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    points: Annotated[Path | None, Option(metavar="FILE", help="Write per-point scores, as CSV or Parquet.")] = None,
    curves: Annotated[Path | None, Option(metavar="FILE", help="Write scores at every k, as CSV or Parquet.")] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save the result, for corank report or corank.load.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an interactive HTML report.")] = None,
    fail_under: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Exit with 1 if a score is worse than this; may be repeated."),
    ] = None,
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
      corank score data.csv umap.csv --fail-under trustworthiness=0.9
    """
    with plain_messages():
        from corank._anndata.reference import Choice
        from corank._cli.reading import Sources
        from corank._cli.score import Outputs, run_score
        from corank._files.hints import Hints
        from corank._request import Options

        options = Options(
            local_k=k or None, metric=metric or "euclidean", embedding_metric=embedding_metric, ties=ties.lower(),
            max_k=max_k, n_queries=queries, extra=extra or (), landmarks=landmarks, missing=missing.lower(), seed=seed,
            n_jobs=jobs,
        )  # fmt: skip
        hints = Hints(
            labels=labels, columns=columns or (), embedding_columns=embedding_columns or (), id_columns=id_column or (),
            transpose=transpose, shared_rows=shared_rows, by_position=by_position, first_row=first_row, decimal=decimal,
            encoding=encoding, similar_labels=similar_labels, keep_labels=keep_label or (),
        )  # fmt: skip
        choice = Choice(use_rep=use_rep, n_pcs=n_pcs, neighbors_key=neighbors_key, metric=metric)
        passed = run_score(
            Sources([data, *(embeddings or ())], basis or (), choice, hints),
            options,
            Outputs(as_json, points, curves, save, report),
            baseline=baseline,
            scheduler=scheduler,
            fail_under=fail_under or [],
        )
    if not passed:
        raise typer.Exit(1)


@app.command()
def demo(
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an interactive HTML report.")] = None,
) -> None:
    """Score PCA and t-SNE of 1,797 handwritten digits."""
    with plain_messages():
        from corank._cli.demo import compare_digits
        from corank._files.writers import check_outputs

        check_outputs([], [report] if report else [], [])
        note("Fitting PCA and t-SNE to the digits that come with scikit-learn...")
        result = compare_digits()
        if report:
            from corank._report.page import report as write_report

            write_report(result, report)
        print(result)
        if report:
            print(f"\nReport: {report.resolve()}")


@app.command("report")
def report_saved(
    saved: Annotated[Path, Argument(metavar="SAVED", help="A file from corank score --save.")],
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The HTML file to write.")],
) -> None:
    """Turn a saved result into an interactive HTML report.

    \b
    Example:
      corank report result.corank -o report.html
    """
    with plain_messages():
        from corank._files.writers import check_outputs
        from corank._report.page import report
        from corank._results.storage import load

        check_outputs([], [output], [saved])
        report(load(saved), output)
        note(f"Wrote {output}.")


@app.command()
def measures() -> None:
    """List the measures: what each asks, its range, and what it needs."""
    from corank._cli.output import describe_measures

    print(describe_measures())


def main() -> None:
    app(prog_name="corank")
