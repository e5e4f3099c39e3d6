"""The report's style sheet, for screen and print."""

from .markup import Html

STYLE = Html("""
:root { --ink: #22262b; --soft: #59616b; --line: #dcdfe3; --tint: #f4f6f8; --accent: #17508a; }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { margin: 0 auto; padding: 3rem 1.5rem; max-width: 62rem; background: #fff; color: var(--ink);
  font: 16px/1.55 system-ui, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  overflow-wrap: break-word; }
h1 { margin: .2rem 0; font-size: 2.1rem; line-height: 1.2; }
h2 { margin: 3.2rem 0 .8rem; padding-top: 1rem; border-top: 2px solid var(--ink); }
h3 { margin: 2.2rem 0 .4rem; font-size: 1.2rem; }
h4 { margin: 1.4rem 0 .2rem; }
h2, h3, h4 { break-after: avoid; }
p, ul { max-width: 48rem; margin: .6rem 0; }
li { margin: .35rem 0; }
.kicker { margin: 0; color: var(--accent); font-size: .8rem; font-weight: 700;
  letter-spacing: .08em; text-transform: uppercase; }
.soft, footer { color: var(--soft); }
footer { margin-top: 3rem; font-size: .8rem; }
.caveat, .notes { padding: .6rem 1rem; border-left: 4px solid #e8894a; background: #fdf3ea; }
.caveat { max-width: none; margin-top: 1.2rem; }
.caveat, .verdict { white-space: pre-line; }
.notes { list-style: none; font-size: .9rem; }
.cards, .maps, .split { display: grid; gap: 1rem 2rem; margin: 1.2rem 0; }
.cards { gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); }
.maps { grid-template-columns: repeat(auto-fit, minmax(13rem, 1fr)); }
.split { grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr)); }
.cards > *, .maps > *, .split > * { min-width: 0; }
.split h4 { margin-top: 0; font-size: .95rem; }
.card { padding: 1rem 1.2rem; border-radius: 6px; background: var(--tint); }
.card > * { display: block; }
.card strong { color: var(--accent); font-size: 2.1rem; line-height: 1.3; }
.card span { color: var(--soft); font-size: .88rem; }
figure { display: flex; flex-direction: column; justify-content: space-between; margin: 0; }
figure, tr, .card, .notes { break-inside: avoid; }
.split figure { justify-content: start; }
figcaption { font-size: .95rem; }
figcaption span { display: block; color: var(--soft); font-size: .83rem; }
img { width: 100%; max-width: 30rem; }
details img { max-width: none; }
summary { margin: .8rem 0; color: var(--accent); cursor: pointer; }
.table { margin: .6rem 0; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .88rem;
  font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: right; }
td { white-space: nowrap; }
th:first-child { padding-left: 0; text-align: left; }
tbody th { font-weight: 400; }
thead th { color: var(--soft); font-size: .78rem; vertical-align: bottom; }
dl { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); gap: .3rem 2rem;
  font-size: .92rem; }
dt { color: var(--soft); }
dd { margin: 0; }
.bar { position: relative; width: 100%; min-width: 13rem; height: 1.2rem; color: #8b939c; }
.bar.up { color: #d9772f; }
.bar.down { color: #3a7fbd; }
.bar i { position: absolute; top: 50%; background: currentColor; transform: translateY(-50%); }
.bar .zero { width: 1px; height: 2rem; background: var(--soft); }
.bar .range { height: 3px; }
.bar .dot { width: 10px; height: 10px; margin-left: -5px; border-radius: 50%; }
.swatch { display: inline-block; width: .8em; height: .8em; margin-right: .4em; }
@media print { html { font-size: 12px; } body { padding: 0; font-size: 1rem; } }
""")
