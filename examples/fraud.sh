rankcut report transactions.parquet --label fraud --score risk --by month \
    --top-n 90500 --payoff tp=amount,fp=-5 \
    --require "roc_auc.low>=0.9" --require "money_caught.low>=0.4" -o fraud.html
