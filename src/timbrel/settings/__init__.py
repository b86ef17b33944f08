"""The typed settings of a study; `settings.study.Settings` is the whole config."""
