from gazeforage.evaluation import read_dataset
from gazeforage.experiments.reproductions.recovery import StudyDesign, recovery_table, run_studies


def test_small_studies_recover_what_is_easily_measured(simulated_study, small_model):
    data = read_dataset(simulated_study({"all": small_model}, images=15, observers=1, fixations=2))
    table = recovery_table(list(run_studies(data, StudyDesign(5, observers=8, images=15))))
    assert (table.loc[["all.duration", "fly.horizontal"], "study_r"] > 0.8).all()
    assert table.at["all parameters", "covered"] > 0.85
    assert table.at["all parameters", "rejected"] < 0.15
