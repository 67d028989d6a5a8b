"""The command line. Its imports are lazy, so that --help is quick."""

import atexit
import csv
import gc
import itertools
import os
import sys
from pathlib import Path
from typing import Annotated, Any
lazy import tomllib

import typer

import tradita
from tradita.language.support.errors import TraditaError, unknown
lazy from tradita import serving, terminal
lazy from tradita.agents.engine.threads import all_cores
lazy from tradita.commands import inspecting, replicating, typologies
lazy from tradita.commands.running import print_results
lazy from tradita.language.builtin import BUILTIN_LANGUAGES
lazy from tradita.language.formats.table_header import NoHeaderError
lazy from tradita.language.formats.writing import losses, write_language
lazy from tradita.language.language import Language
lazy from tradita.language.settings import LanguageSettings
lazy from tradita.language.support.files import already_exists, write_file
lazy from tradita.pictures import as_file, finished
lazy from tradita.plots.papers import speed
lazy from tradita.reports import fits, replications
lazy from tradita.reports.document import REPORT, check_folder
lazy from tradita.reports.runs import write_run_report
lazy from tradita.scenarios.analysis.export import learned_grammar
lazy from tradita.scenarios.analysis.learners import Learners
lazy from tradita.scenarios.analysis.results import Results
lazy from tradita.scenarios.catalogue import builtin_scenarios
lazy from tradita.scenarios.fitting import compare_fits
lazy from tradita.scenarios.keys import parse_setting
lazy from tradita.scenarios.running import speak as speaking
lazy from tradita.scenarios.running.first_start import compile_side_by_side
lazy from tradita.scenarios.running.runner import Study
lazy from tradita.scenarios.scenario import Scenario
lazy from tradita.scenarios.sources import scenario_of_language
lazy from tradita.scenarios.storage.excerpts import DRAWN_ROWS, SUMMARY_ROWS
lazy from tradita.scenarios.storage.saved_fit import FIT, GRAMMAR

app = typer.Typer(
    help="Teachers and children who speak, err and learn with Optimality-Theoretic grammars.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Source = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO", help="A built-in name, a scenario file or a file of tableaux."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Cores to use; all by default.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The results folder; results/NAME by default.")
]
Frequencies = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Take the frequencies from this file.")
]
APriori = Annotated[Path | None, typer.Option(metavar="FILE", help="OTSoft's a priori rankings.")]
Neighbours = Annotated[
    str | None, typer.Option(help="A file, or one-edit, fewest-edits or all-pairs.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
Column = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Say what a column holds, by its title or number. May be repeated.",
    ),
]
Tableaux = Annotated[
    str,
    typer.Argument(metavar="SOURCE", help="A file of tableaux, a built-in language or a scenario."),
]
ReportFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder to write; by default a new one under results/."),
]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print JSON, and write no folder unless --out names one.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that exists.")]


def _scenario(
    source: str,
    settings: list[str] | None,
    sheet: str | None = None,
    column: list[str] | None = None,
    files: dict[str, object] | None = None,
) -> Scenario:
    """With `files`, which are keys of [language], the source may also be a built-in language."""
    terminal.explain_waits()
    keys = {f"language.columns.{role}": name for role, name in _columns(column).items()}
    keys |= {"language.sheet": sheet} if sheet else {}
    keys |= {f"language.{key}": file for key, file in (files or {}).items() if file}
    scenario = Scenario.load(source) if files is None else scenario_of_language(source)
    return scenario.set(keys | dict(map(parse_setting, settings or [])))


def _language(source: str, **options: object) -> Language:
    builtin = source in BUILTIN_LANGUAGES and not Path(source).is_file()
    settings: dict[str, object] = {"builtin" if builtin else "file": source}
    builtin_scenario = source in builtin_scenarios() and not (builtin or Path(source).is_file())
    if builtin_scenario or Path(source).suffix.casefold() == ".toml":
        settings = _scenario(source, []).language.settings()
    given = {key: option for key, option in options.items() if option}
    return LanguageSettings.checked(settings | given).load()


def _refuse_other_keys(settings: list[str] | None, *used: str) -> None:
    """A command that runs no community must not seem to take its settings."""
    for key in (text.partition("=")[0].strip() for text in settings or ()):
        if not any(f"{key}.".startswith(f"{own}.") for own in used):
            raise TraditaError(f"{key} has no effect on this command. It takes: {', '.join(used)}")


def _listed(names: str) -> list[str]:
    return next(csv.reader([names], skipinitialspace=True), [])


def _free_folder(name: str) -> Path:
    """Name a folder under results/ that is not there yet."""
    folders = (Path("results", name + f"-{k}" * (k > 1)) for k in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def _columns(given: list[str] | None) -> dict[str, object]:
    """Read each ROLE=NAME. The roles that take several names take them with commas between."""
    columns: dict[str, Any] = {}
    for role, equals, name in (text.partition("=") for text in given or ()):
        if not equals:
            raise TraditaError(f"--column {role}: should be ROLE=NAME, as in frequency=tokens")
        if role in ("constraints", "ignore"):
            columns.setdefault(role, []).extend(_listed(name))
        else:
            columns[role] = name
    return columns


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tradita {tradita.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass  # --version has acted by now, through its callback


@app.command()
def run(
    source: Source,
    out: Out = None,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    sheet: Sheet = None,
    column: Column = None,
    format: Annotated[str | None, typer.Option(help="csv (the default) or parquet.")] = None,
    report: Annotated[bool, typer.Option(help="Draw the figures and write report.html.")] = True,
) -> None:
    """Run a scenario. After an interruption, the same command carries on."""
    study = Study(_scenario(source, settings, sheet, column))
    out = out or Path("results", study.scenario.name)
    if workers != 1 and not scheduler:
        compile_side_by_side()
    with terminal.progress_bar(study.scenario.name, study.runs) as advance:
        fresh = study.to_folder(out, format, workers, scheduler, advance)
    results = Results.load(out, DRAWN_ROWS if report else SUMMARY_ROWS)
    learners = Learners(results)
    # This comes before printing, because a reader such as `head` may end the command.
    if report and (fresh or not (out / REPORT).exists()):
        write_run_report(learners, out, False, 1 if scheduler else workers or all_cores())
    print_results(learners)
    terminal.say(f"Tables: {out}")
    if report:
        terminal.say(f"Report: {out / REPORT}")


@app.command()
def speak(
    source: Source,
    exact: Annotated[
        bool, typer.Option("--exact", help="Work the distribution out exactly.")
    ] = False,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Utterances for each input; 10,000 by default.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also draw frequency against speed (.png, .pdf or .svg)."
        ),
    ] = None,
    force: Force = False,
    settings: Settings = None,
    sheet: Sheet = None,
    column: Column = None,
    workers: Workers = None,
) -> None:
    """Print the first teacher's output distribution as CSV, with the kinds of error."""
    if exact and samples:
        raise TraditaError("give either --exact or --samples, not both")
    if plot and plot.suffix.casefold() not in (".png", ".pdf", ".svg"):
        raise unknown("kind of picture", plot.suffix, (".png", ".pdf", ".svg"))
    if plot and plot.exists() and not force:
        raise already_exists(plot)
    scenario = _scenario(source, settings, sheet, column)
    samples = None if exact else samples or 10_000
    table = speaking.speak(scenario, samples=samples, workers=workers)
    if plot:
        speeds = speaking.speak(scenario, samples=samples, t_steps=speaking.SPEEDS, workers=workers)
        write_file(plot, as_file(finished(speed(speeds)), plot.suffix[1:].casefold()), force)
    terminal.write_csv(table)


@app.command()
def fit(
    source: Tableaux,
    theory: Annotated[
        list[str] | None, typer.Option(help="The theory to fit. Repeat it to compare several.")
    ] = None,
    constraints: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="Fit only these. Repeat it to compare several sets."),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="Compare all constraints with all but these."),
    ] = None,
    cross_validate: Annotated[
        str | None, typer.Option(metavar="token|input", help="What to hold out in turn.")
    ] = None,
    folds: Annotated[int | None, typer.Option(help="Parts to hold out; 5 by default.")] = None,
    settings: Settings = None,
    out: ReportFolder = None,
    as_json: AsJson = False,
    force: Force = False,
    frequencies: Frequencies = None,
    neighbours: Neighbours = None,
    a_priori: APriori = None,
    sheet: Sheet = None,
    column: Column = None,
    workers: Workers = None,
) -> None:
    """Fit a grammar to counts by maximum likelihood, even through speech errors."""
    if folds is not None and not cross_validate:
        raise TraditaError("--folds is for --cross-validate")
    if out:
        check_folder(out, FIT, force)
    files: dict[str, object] = {
        "frequencies": frequencies,
        "neighbours": neighbours,
        "a_priori": a_priori,
    }
    scenario = _scenario(source, settings, sheet, column, files)
    _refuse_other_keys(
        settings,
        "language",
        "fit",
        "seed",
        *(f"teachers.{k}" for k in ("theory", "noise", "q", "ties")),
    )
    sets = list(map(_listed, constraints or ()))
    if without:
        language = scenario.language.load()
        dropped = [[], *([language.constraint_names[c] for c in _listed(w)] for w in without)]
        sets += [[c for k, c in enumerate(language.constraints) if k not in d] for d in dropped]
    held_out: dict[str, Any] = {
        "cross_validate": cross_validate,
        "folds": 5 if folds is None else folds,
    }
    comparison = compare_fits(scenario, theory or (), sets, workers=workers, **held_out)
    best = comparison.fits[fits.chosen(comparison)]
    if out or not as_json:
        out = out or _free_folder(f"{Path(source).stem}-fit")
        page = fits.write_fit(comparison, out, overwrite=force)
    if as_json:
        print(fits.as_json(comparison))
    else:
        print(*fits.findings(comparison), sep="\n")
        for listing in fits.listings(comparison):
            terminal.show(listing, most=40)
    for note in best.notes:
        terminal.say(f"Note: {note}")
    if out:
        terminal.say(f"Report: {page}")


@app.command()
def typology(
    source: Tableaux,
    theory: Annotated[str, typer.Option(metavar="ot|hg", help="Hierarchies, or weights.")] = "ot",
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Draw N grammars, in place of a full search.")
    ] = None,
    winners: Annotated[
        bool, typer.Option("--winners", help="Only say whether a grammar gives the file's winners.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the table of languages as CSV.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    settings: Settings = None,
    force: Force = False,
    frequencies: Frequencies = None,
    a_priori: APriori = None,
    sheet: Sheet = None,
    column: Column = None,
) -> None:
    """List every language that the constraints allow, and check the file's own winners."""
    if winners and (sample or out):
        raise TraditaError("--winners lists no languages, so it takes neither --sample nor --out")
    _refuse_other_keys(settings, "language", "seed")
    files: dict[str, object] = {"frequencies": frequencies, "a_priori": a_priori}
    scenario = _scenario(source, settings, sheet, column, files)
    if winners:
        typologies.show_winners(scenario, theory, as_json)
    else:
        typologies.show_typology(scenario, theory, sample, as_json, out, force)


@app.command()
def replicate(
    paper: Annotated[str, typer.Argument(help="boersma-levelt or biro.")],
    out: Out = None,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Learners (30,000), or runs in each cell (2,000).")
    ] = None,
    max_updates: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="For biro: a run's limit (10,000).")
    ] = None,
    base: Annotated[
        float | None, typer.Option(help="For biro: the base of the schedule in q-HG (q).")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=10**15)] = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat a paper's experiment, and set the published values beside those obtained."""
    terminal.explain_waits()
    replicating.replicate(
        paper,
        out or Path("results", paper),
        runs,
        max_updates,
        seed,
        base,
        workers=workers,
        scheduler=scheduler,
    )


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    everything: Annotated[
        bool, typer.Option("--all", help="Draw from every row, however much memory that takes.")
    ] = False,
    force: Force = False,
) -> None:
    """Draw the report of a run or a replication again, without running anything."""
    if (folder / replications.COMPARISON).is_file():
        return terminal.say(f"Report: {replications.redraw(folder)}")
    results = Results.load(folder, None if everything else DRAWN_ROWS)
    terminal.say(f"Report: {write_run_report(Learners(results), folder, force, all_cores())}")


@app.command()
def inspect(
    file: Annotated[
        str,
        typer.Argument(help="A file of tableaux or of a graph, a built-in language or a scenario."),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the counts and notes as JSON.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Draw every tableau and candidate.")
    ] = False,
    frequencies: Frequencies = None,
    neighbours: Neighbours = None,
    a_priori: APriori = None,
    sheet: Sheet = None,
    column: Column = None,
    directed: Annotated[
        bool | None, typer.Option("--directed/--undirected", help="For a graph: how its edges run.")
    ] = None,
) -> None:
    """Show what Tradita reads in a file, and what will matter in a simulation."""
    columns = _columns(column)
    options = {
        "frequencies": frequencies,
        "neighbours": neighbours,
        "a_priori": a_priori,
        "sheet": sheet,
    }
    no_header = None
    if directed is None and not {"source", "target", "weight"} & set(columns):
        try:
            language = _language(file, columns=columns, **options)
        except NoHeaderError as error:
            no_header = error
        else:
            return inspecting.show_language(language, as_json, everything)
    if any(options.values()):
        raise no_header or TraditaError("a graph takes only --column, --directed and --undirected")
    inspecting.show_graph(file, directed, columns, no_header, as_json, everything)


@app.command()
def convert(
    source: Annotated[
        str,
        typer.Argument(
            metavar="IN",
            help="A file of tableaux, a built-in language, or a folder of results or a fit.",
        ),
    ],
    target: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="Ends in .txt, .csv, .OTGrammar, .PairDistribution, .json or .tex."
        ),
    ],
    agent: Annotated[
        int | None,
        typer.Option(help="From a results folder: whose grammar; the last child's by default."),
    ] = None,
    replicate: Annotated[int, typer.Option(help="From a results folder: in which replicate.")] = 1,
    force: Force = False,
    sheet: Sheet = None,
    column: Column = None,
    frequencies: Frequencies = None,
    a_priori: APriori = None,
) -> None:
    """Write tableaux in another format, or a learned grammar for Praat or LaTeX."""
    if (fitted := Path(source, GRAMMAR)).is_file():  # the folder of a fit
        source = str(fitted)
    if Path(source).is_dir():
        if sheet or column or frequencies or a_priori:
            raise TraditaError(
                "a results folder brings its own language, so give no file or column"
            )

        language = learned_grammar(Results.load(source), agent, replicate).as_language()
    else:
        if agent is not None or replicate != 1:
            raise TraditaError("--agent and --replicate are for a results folder")
        language = _language(
            source,
            frequencies=frequencies,
            a_priori=a_priori,
            sheet=sheet,
            columns=_columns(column),
        )
    write_language(language, target, overwrite=force)
    lost = [f"This format does not hold the {what}." for what in losses(language, target)]
    terminal.say(" ".join([f"Wrote {target}.", *lost, *language.notes]))


@app.command()
def serve(
    source: Source = "village",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8765,
    open_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page in a browser.")
    ] = True,
) -> None:
    """Watch a community in the browser, on 127.0.0.1."""
    terminal.explain_waits()
    serving.serve(source, port, open_browser)


@app.command("list")
def list_scenarios() -> None:
    """List the built-in scenarios."""
    width = max(map(len, builtin_scenarios())) + 2
    for name, path in builtin_scenarios().items():
        print(f"{name:{width}}{tomllib.loads(path.read_text('utf-8'))['question']}")


@app.command()
def new(name: Annotated[str, typer.Argument(help="A built-in scenario.")]) -> None:
    """Copy a built-in scenario to NAME.toml, with its comments, to edit."""
    if name not in (builtin := builtin_scenarios()):
        raise unknown("built-in scenario", name, builtin)
    if (target := Path(f"{name}.toml")).exists():
        raise TraditaError(f"{target} exists. Move or rename it first")
    write_file(target, builtin[name].read_bytes())
    print(f"Wrote {target}. Edit it, then: tradita run {target}", file=sys.stderr)


def main() -> None:
    # Start-up is half of a short run. Idle BLAS threads waste time, and so does garbage
    # collection during imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # collecting numba's objects at exit would take half a second
    for stream in sys.stdout, sys.stderr:  # tableaux hold IPA, whatever the locale
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="tradita")
    except TraditaError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"
        )
    except MemoryError:
        sys.exit("Error: out of memory. Measure less often, or use fewer agents or workers")
