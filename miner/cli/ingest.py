import logging
from typing import TYPE_CHECKING, Annotated

import typer

from miner.cli import options
from miner.cli.output import print_json, print_lines
from miner.errors import MinerError
from miner.tuning import tune_libraries

if TYPE_CHECKING:
    from miner.pipeline.ingest import Ingested

log = logging.getLogger(__name__)


def ingest(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders or URLs such as s3://.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=NAME", help="A ticket table's name for a column. Repeatable.")
    ] = None,
    strict: options.Strict = False,
    excerpts: Annotated[
        bool, typer.Option("--excerpts", help="Of logs, store only the lines around findings.")
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    model: options.Model = None,
    store: options.Store = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Read threads and logs into the store."""
    from miner.pipeline.settings import load_settings

    if not all("=" in pair for pair in column or ()):
        raise typer.BadParameter("write it as FIELD=NAME", param_hint="--column")
    columns = dict(pair.split("=", 1) for pair in column or ())
    settings = load_settings(
        config,
        sources=paths,
        columns=columns,
        strict=strict or None,
        excerpts=excerpts or None,
        jobs=jobs,
        scheduler=scheduler,
        model=model,
        store=store,
    )
    tune_libraries(settings.jobs)
    from miner.pipeline.ingest import ingest

    ingested = ingest(settings)
    warn_of(ingested)
    if as_json:
        print_json(ingested)
    else:
        print_lines([ingested.counts()])
    if failure := ingested.failure(strict=settings.strict):
        raise MinerError(failure)


def warn_of(ingested: "Ingested") -> None:
    for notice in ingested.problems:
        log.warning("%s: %s", notice.file, notice.reason.replace("warning: ", "", 1))
    for notice in ingested.skipped:
        log.warning("%s: skipped: %s", notice.file, notice.reason)
