import rankcut as rk

loans = {"data": "loans.csv", "pos_label": "bad", "sample_weight": "weight"}
by_term = rk.segments("status", ["champion", "challenger"], by="term", **loans)
both, decline = by_term.overall, rk.Cut(top=0.15)
print(both.summary(["gini", "ks"]).round(3), both.verdict("gini"), sep="\n")
print(both["challenger"].gains().round(3).to_string())
print(both.swap_set("challenger", "champion", at=decline), by_term.summary(["gini"]), sep="\n")
rk.report(by_term, at=decline, title="Challenger against champion").save("credit.html")
