"""Which programme does a student take? Numbers and categories in one model."""

import tidynb as tn

students = tn.datasets.hsbdemo()
train, test = tn.partition(students, "prog", p=0.7)

# Every other column is a feature, and its type decides its family. With alpha=0 the shares are raw, as in e1071.
model = tn.naive_bayes(train, "prog").with_params(alpha=0)
print(model, model.likelihoods("science"), model.likelihoods("honors"), sep="\n")
tn.plot_likelihoods(model, "science").save("school_science.png", verbose=False)

print(tn.metrics(model.augment(train), "prog"))
report = tn.confusion_matrix(model.augment(test), "prog")
print(report)
