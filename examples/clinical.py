import matplotlib.pyplot as plt

import rankcut as rk

study = {"data": "visits.csv", "cluster": "patient", "prevalence": 0.08}
both, cut = rk.compare("disease", ["standard", "biomarker"], **study), rk.Cut(min_specificity=0.9)
print(both.verdict())
print(both.summary(["roc_auc", "calibration_intercept", "calibration_slope"]).round(3))
print(both.summary(["recall", "precision", "npv"], at=cut).round(3))  # sensitivity, PPV and NPV
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 5), layout="constrained")
rk.plot.roc(both, at=cut, ax=left)
rk.plot.calibration(both, ax=middle)
rk.plot.net_benefit(both, ax=right)
rk.plot.save_figure(figure, "clinical.pdf")
