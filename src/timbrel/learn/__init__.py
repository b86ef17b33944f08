"""scikit-learn estimators (scaling, LDA, selection, outliers, classifiers) and their registry."""
