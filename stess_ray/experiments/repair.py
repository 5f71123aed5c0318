"""Writes a run's damaged files anew, from its checkpoint."""

from stess_ray.experiments.policies import read_or_rebuild
from stess_ray.runs.files import keep_damaged, write_atomically
from stess_ray.runs.folder import EPISODE_COLUMNS, EVALUATION_COLUMNS, RunFolder
from stess_ray.runs.summary import Summary
from stess_ray.runs.table import Table, read_rows


def repair(run: RunFolder, with_tables: bool) -> None:
    """The caller holds the run's lock. Training mends the tables by itself."""
    summary, config = Summary(**run.summary), run.config  # reading them finds their damage
    for file in run.damaged:
        keep_damaged(file)
    if run.summary_file in run.damaged:
        write_atomically(run.summary_file, summary.as_json())
    if run.config_file in run.damaged:
        run.save_config(config)
    else:
        run.save_geometry(config)
    for file, is_kept in ((run.latest_policy, summary.final), (run.best_policy, summary.best)):
        if is_kept:
            policy, was_whole = read_or_rebuild(run, is_best=file == run.best_policy)
            if not was_whole:
                policy.save(file)
    tables = (run.episodes_file, EPISODE_COLUMNS), (run.evaluations_file, EVALUATION_COLUMNS)
    for file, columns in tables if with_tables else ():
        rows, is_whole = read_rows(file, columns)
        if not is_whole:
            Table(file, columns, len(rows) + 1, summary.env_steps)
