import rankcut as rk

loans = {"data": "loans.csv", "pos_label": "bad", "sample_weight": "weight"}
by_term = rk.segments("status", ["champion", "challenger"], by="term", **loans)
both, decline = by_term.overall, rk.Cut(top=0.15)
print(both.summary(["gini", "ks"]), both.verdict("gini"), both["challenger"].gains(), sep="\n")
print(both.swap_set("challenger", "champion", at=decline), by_term.summary(["gini"]), sep="\n")
rk.report(by_term, at=decline, title="Challenger against champion").save("credit.html")
