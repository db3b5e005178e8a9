"""Gaussian naive Bayes on flowers, then on handwriting beside a scikit-learn classifier."""

import polars as pl
import polars.selectors as cs
from sklearn.neighbors import KNeighborsClassifier

import tidynb as tn

iris = tn.datasets.iris()
flowers = tn.naive_bayes(iris, "species", tn.gaussian(cs.numeric(), ddof=0)).augment(iris.with_row_index("row"))
report = tn.confusion_matrix(flowers, "species")
wrong = tn.mistakes(flowers, "species").select("row", "species", "predicted", "prob_versicolor")
areas = tn.roc_auc(flowers, "species")
print(report, wrong, areas, sep="\n")
tn.plot_roc(flowers, "species").save("iris_roc.png", verbose=False)

# Some pixels never vary within a digit. Each gets a floor from its own column's variance.
train, test = tn.partition(tn.datasets.digits(), "digit")
bayes = tn.naive_bayes(train, "digit").augment(test)

# The measures and charts take any classifier's `predicted` and `prob_<class>` columns.
knn = KNeighborsClassifier().fit(train.drop("digit"), train["digit"])
chances = pl.DataFrame(knn.predict_proba(test.drop("digit")), [f"prob_{digit}" for digit in knn.classes_])
neighbours = test.with_columns(*chances, predicted=knn.predict(test.drop("digit")))

print(tn.metrics(bayes, "digit"), tn.metrics(neighbours, "digit"), sep="\n")
tn.plot_roc({"naive Bayes": bayes, "nearest neighbours": neighbours}, "digit").save("digits_roc.png", verbose=False)
