"""A table of several pages, for a paper that may put it in a float, which cannot break."""

# In a float, a later page is queued. The hooks empty the queue into new floats once that float has ended.
PREAMBLE = r"""% Inside a float, the pages after the first follow in floats of their own.
\makeatletter
\@ifundefined{gapbench@queue}{\gdef\gapbench@queue{}}{}%
\gdef\gapbench@flush#1{%
  \long\def\gapbench@float##1{%
    \begin{#1}[!tp]\centering\tablename~\thetable, continued\par\smallskip##1\end{#1}}%
  \let\gapbench@pages\gapbench@queue\gdef\gapbench@queue{}\gapbench@pages}%
\long\def\gapbenchpage#1{\@ifundefined{@captype}{#1}{%
  \g@addto@macro\gapbench@queue{\gapbench@float{#1}}%
  \AddToHookNext{env/table/after}{\gapbench@flush{table}}%
  \AddToHookNext{env/table*/after}{\gapbench@flush{table*}}%
  \AddToHookNext{enddocument}{\gapbench@flush{table}}}}%
\makeatother
"""


def continued(pages: list[str]) -> str:
    first, *later = pages
    return "".join([PREAMBLE * bool(later), first, *(f"\\gapbenchpage{{%\n{page}}}%\n" for page in later)])
