"""The checks of the problems on classifiers, in the order of the sheets."""

import numpy as np
from scipy.special import expit
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from .marking import expect, problem


@problem
def naive_posterior(f):
    expect(f, [0.5, 0.5], [[0.2, 0.6]], gives=[0.25, 0.75], hint="Posteriors must sum to 1.")
    hint = "It is right when the classes are equally common. Here they are not."
    expect(f, [0.9, 0.1], [[0.2, 0.6]], gives=[0.75, 0.25], hint=hint)
    hint = "It is right for one feature. Each row of the likelihoods is a further feature."
    three = [0.5, 0.25, 0.25], [[0.1, 0.2, 0.4], [0.4, 0.2, 0.3]]
    expect(f, *three, gives=[1 / 3, 1 / 6, 1 / 2], hint=hint)
    hint = "The second feature is missing, so it should change nothing."
    expect(f, [0.5, 0.5], [[0.2, 0.6], [np.nan, np.nan]], gives=[0.25, 0.75], hint=hint)
    hint = "A product of 2,000 small numbers is too small for a float."
    expect(f, [0.5, 0.5], [[0.2, 0.6]] + [[0.1, 0.1]] * 2000, gives=[0.25, 0.75], hint=hint)


@problem
def best_answers(f):
    posteriors = [[0.3, 0.7], [0.1, 0.9], [0.95, 0.05]]
    hint = "Every error costs 1 here, so the largest posterior should win."
    expect(f, posteriors, [[0, 1], [1, 0]], gives=[1, 1, 0], hint=hint)
    hint = "It is right for equal costs. Which index of `costs` is the truth, and which the answer?"
    expect(f, posteriors, [[0, 5], [1, 0]], gives=[0, 1, 0], hint=hint)
    hint = "There are three answers here, and only two classes."
    expect(f, posteriors, [[0, 1, 0.2], [1, 0, 0.2]], gives=[2, 1, 0], hint=hint)


@problem
def word_posterior(f):
    for counts, y, new, alpha, hint in [
        ([[3, 1], [1, 3]], [0, 1], [1, 0], 1, "Add alpha to each count before taking the shares."),
        ([[3, 1], [1, 3]], [0, 1], [3, 1], 1, "A word that occurs three times counts three times."),
        ([[9, 1, 0], [1, 2, 1]], [0, 1], [1, 0, 1], 0.5, "How many imaginary words has a class?"),
        ([[3, 1], [1, 3], [0, 2]], [0, 1, 1], [2, 1], 1, "The prior counts documents, not words."),
        ([[3, 1], [1, 3]], [0, 1], [2001, 2000], 1, "A long document must not give 0/0."),
    ]:
        right = MultinomialNB(alpha=alpha).fit(counts, y).predict_proba([new])[0]
        expect(f, counts, y, new, alpha, gives=right, hint=hint)


@problem
def gaussian_posterior(f):
    rows, new = np.random.default_rng(0).normal(size=(6, 2)), np.array([[0.0, 1], [1.5, 0.5]])
    for classes, hint in [
        ([rows, rows + 1], "Rows must sum to 1, and a maximum likelihood variance divides by n."),
        ([rows, 3 * rows], "It is right for equal spreads. A wider bell must also be lower."),
        (
            [rows, rows[:3] + 1, -rows],
            "It is right for two classes of one size. These three differ.",
        ),
    ]:
        X, y = np.vstack(classes), np.repeat(range(len(classes)), [len(c) for c in classes])
        right = GaussianNB(var_smoothing=0).fit(X, y).predict_proba(new)
        expect(f, X, y, new, gives=right, hint=hint)


@problem
def kernel_posterior(f):
    hint = "With one row in each class, compare the heights of two bumps."
    expect(f, [[0.0], [2]], [0, 1], [[0.0]], 1.0, gives=[expit([2, -2])], hint=hint)
    hint = "It is right for h = 1. Where does h enter?"
    expect(f, [[0.0], [2]], [0, 1], [[0.0]], 2.0, gives=[expit([0.5, -0.5])], hint=hint)
    hint = "The curves are equally high here. The prior should count once, however many features."
    uneven = [[0.0, 0], [2, 2], [2, 2]], [0, 1, 1]
    expect(f, *uneven, [[1.0, 1]], 1.0, gives=[[1 / 3, 2 / 3]], hint=hint)
    hint = "Each feature alone says nothing here. A naive model has one estimate for each feature."
    corners = [[0.0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    expect(f, *corners, [[0.0, 0]], 0.5, gives=[[0.5, 0.5]], hint=hint)
    hint = "Every feature adds its evidence, and a far row must not give 0/0."
    right = [expit([2.5, -2.5]), [0, 1]]
    expect(f, [[0.0, 0], [2, 1]], [0, 1], [[0.0, 0], [99, 0]], 1.0, gives=right, hint=hint)


@problem
def mcnemar_p_value(f):
    for only_first, only_second, agreed, right, hint in [
        (
            5,
            0,
            0,
            1 / 16,
            "Either classifier might have been the better, so the test has two sides.",
        ),
        (2, 8, 0, 7 / 64, "Count every split that is at least as uneven as this one."),
        (5, 0, 40, 1 / 16, "Rows on which the two agree say nothing about which is better."),
        (3, 3, 0, 1, "A probability cannot pass 1."),
        (0, 0, 4, 1, "The two never disagree here, so there is no evidence."),
    ]:
        counts = [only_first, only_second, agreed, agreed]
        first, second = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], counts, axis=1).astype(bool)
        expect(f, first, second, gives=right, hint=hint)


@problem
def held_out_density(f):
    hint = "With two rows, each one's estimate is the other's bump alone, with area 1."
    expect(f, [0.0, 1], 1.0, gives=[0.241971, 0.241971], hint=hint)
    hint = "It is right for h = 1. A row's own bump is taller when it is narrower."
    expect(f, [0.0, 0.5], 0.5, gives=[0.483941, 0.483941], hint=hint)
    hint = "Two of these rows are tied. Leave out the row itself, but keep its twin."
    expect(f, [0.0, 0, 50], 1.0, gives=[0.199471, 0.199471, 0], hint=hint)


@problem
def best_weight(f):
    signs = np.repeat([1.0, -1], 10)
    y = np.repeat([1, 0, 1, 0], [9, 1, 1, 9])  # odds of 9 to 1 that the sign is right
    for weight, hint in [
        (
            1,
            "These log-odds are calibrated. Is the loss small when the true class is likely?",
        ),
        (0.5, "These log-odds are twice what they should be."),
        (3, "These log-odds are too timid. A weight may be above 1."),
    ]:
        expect(f, signs * np.log(9) / weight, y, gives=weight, hint=hint, rtol=1e-2)


@problem
def conformal_threshold(f):
    scores = [0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6]
    hint = "The threshold is one of the scores, and the new row counts among the rows."
    expect(f, scores, 0.25, gives=0.8, hint=hint)
    expect(f, scores, 0.55, gives=0.5, hint=hint)
    hint = "Nine rows are too few to promise 95%. Which threshold keeps every class?"
    expect(f, scores, 0.05, gives=np.inf, hint=hint)


@problem
def prediction_sets(f):
    chances = [[0.875, 0.125, 0], [0.5, 0.375, 0.125]]
    hint = "The threshold applies to a class's score, which is small when the class is likely."
    expect(f, chances, 0.75, gives=[[1, 0, 0], [1, 1, 0]], hint=hint)
    hint = "The proof counts a score that equals the threshold as covered."
    expect(f, chances, 0.5, gives=[[1, 0, 0], [1, 0, 0]], hint=hint)


@problem
def conditional_information(f):
    a, b = [0, 0, 1, 1], [0, 1, 0, 1]
    hint = "The class is whether the two agree, so within a class each fixes the other. Use nats."
    expect(f, a, b, [0, 1, 1, 0], gives=np.log(2), hint=hint)
    hint = "Both features copy the class. Within one class, neither tells anything about the other."
    expect(f, a, a, a, gives=0, hint=hint)
    hint = "These two classes differ in size. How much should each count?"
    expect(f, [*a, 0, 1], [*b, 0, 1], [0, 0, 0, 0, 1, 1], gives=np.log(2) / 3, hint=hint)


@problem
def corrected_posterior(f):
    y, even = [0, 0, 1], np.full((3, 2), 0.5)
    hint = "No row is near, so the model's own answer should stand."
    expect(f, [0.2, 0.8], [0.0, 0, 0], y, even, 1.0, gives=[0.2, 0.8], hint=hint)
    hint = "Two rows of class 0 are near, where one of each was expected. The result sums to 1."
    expect(f, [0.5, 0.5], [1.0, 1, 0], y, even, 1.0, gives=[0.75, 0.25], hint=hint)
    hint = "The model already gets these rows right, so there is nothing to correct."
    expect(f, [0.2, 0.8], [1, 0.5, 0.25], y, np.eye(2)[y], 2.0, gives=[0.2, 0.8], hint=hint)
