"""`corank draw`."""

from pathlib import Path

from corank._api.draw import draw_request
from corank._cli import output
from corank._cli.console import note
from corank._cli.delivery import deliver, image_writer
from corank._cli.outputs import Outputs
from corank._cli.reading import InputFiles
from corank._core.errors import InputError
from corank._core.options import Options
from corank._io.files.writers import check_outputs, write_table
from corank._results.analysis import Analysis


def run_draw(
    sources: InputFiles, options: Options, outputs: Outputs, picture: Path | None, plot: Path | None, cache: Path | None
) -> None:
    if len(sources.files) + len(sources.bases) > 2:
        raise InputError("A drawing starts from one picture. Give --start or --basis, not both.")
    draw, files = image_writer(plot, "findings"), [outputs.save, outputs.report, plot]
    check_outputs(filter(None, [picture, outputs.points]), filter(None, files), sources.paths())
    read = sources.read(options, needs_embedding=False)
    drawing = draw_request(read.request, cache)
    drawing = drawing._with(
        lambda analysis: read.described({"the drawing": analysis})["the drawing"],
        lambda start: read.described({read.names[0]: start})[read.names[0]],
    )
    diagnosis = drawing.diagnosis
    writers = [
        (picture, lambda path: write_picture(diagnosis.analysis, path)),
        (
            outputs.points,
            lambda path: write_table(output.with_identifiers(diagnosis.points(), diagnosis.analysis), path),
        ),
        (plot, lambda path: draw(drawing, path)),
    ]
    more = {"chosen": drawing.chosen, "changed": drawing.changed, "tried": drawing.tried.to_dict("index")}
    as_json = output.diagnosis_as_json(diagnosis, read.accounts, more=more) if outputs.as_json else None
    deliver(drawing, outputs, writers, as_json)
    if not any([picture, *files]):
        note("The picture was not written. To keep it, add -o map.csv or --plot map.png.")


def write_picture(analysis: Analysis, path: Path) -> None:
    """Its coordinates, under the data's identifiers if it had any, so that `corank diagnose` pairs the rows."""
    import pandas as pd

    assert analysis.embedding is not None
    table, ids = (
        pd.DataFrame(analysis.embedding).rename(columns=lambda axis: f"dimension_{axis + 1}"),
        analysis._readout.index,
    )
    if ids is not None:
        table.insert(0, "id" if ids.name in (None, "", *table) else ids.name, ids)
    write_table(table, path)
