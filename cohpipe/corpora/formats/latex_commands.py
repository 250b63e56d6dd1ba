"""What LaTeX's commands and environments mean for the prose."""

HEADINGS = {
    "part": 1, "chapter": 1, "section": 1, "subsection": 2, "subsubsection": 3, "paragraph": 4,
    "subparagraph": 5, "frametitle": 2,
}  # fmt: skip

# For each role, the commands by their arguments: * a star, [ an optional one, { a required one.
_COMMANDS = {
    "heading": {"*[{": " ".join(HEADINGS)},
    "item": {"[": "item"},
    "break": {"": "par"},
    "space": {"*[": "\\", "*{": "hspace", "": "newline linebreak quad qquad hfill and , ; : space"},
    "last argument": {
        "{": "emph textbf textit textsc textsf textsl textrm textup textmd textnormal underline "
        "uline mbox text hl textsuperscript textsubscript",
        "[{{": "textcolor colorbox href foreignlanguage parbox",
        "[{": "hyperref",
    },
    "first argument": {"{{": "texorpdfstring"},
    "quotation": {"*{": "enquote"},
    "code": {"{": "texttt code url path nolinkurl"},
    "placeholder": {
        "*{": "ref eqref autoref cref Cref pageref nameref vref ensuremath",
        "*[[{": "citet Citet textcite Textcite citeauthor citeyear newcite",
        "[{{": "SI qty",
        "": "today",
    },
    "citation": {"*[[{": "cite citep citealp citealt parencite autocite footcite supercite"},
    "footnote": {"[{": "footnote footnotetext endnote thanks marginpar"},
    "caption": {"*[{": "caption"},
    "header": {"[{": "author date affiliation address institute email keywords"},
    "title": {"[{": "title"},
    "include": {"[{": "input include subfile lstinputlisting verbatiminput", "{{": "import"},
    "nothing": {
        "": "maketitle tableofcontents listoffigures listoftables newpage clearpage noindent "
        "indent cleardoublepage centering raggedright raggedleft appendix protect relax xspace "
        "bigskip medskip smallskip vfill bf it em rm sf tt sc sl bfseries itshape ttfamily "
        "scshape normalfont tiny scriptsize footnotesize small normalsize large Large LARGE huge "
        "Huge frontmatter mainmatter backmatter sloppy qed pause - / @ !",
        "[": "printbibliography footnotemark pagebreak nopagebreak",
        "*[{": "label index vspace includegraphics bibliography bibliographystyle usepackage "
        "documentclass pagestyle thispagestyle pagenumbering nocite color todo phantom "
        "graphicspath selectlanguage",
        "{{": "setlength addtolength setcounter addtocounter markboth fontsize",
        "{{{": "addcontentsline",
        "*{[[{": "newcommand renewcommand providecommand",
    },
}
COMMANDS = {
    name: (role, arguments)
    for role, by_arguments in _COMMANDS.items()
    for arguments, names in by_arguments.items()
    for name in names.split()
}

# Environments whose body is not parsed, by what they are. A star after the name changes nothing.
_OPAQUE = {
    "formula": "equation align alignat flalign gather multline eqnarray displaymath math",
    "code": "verbatim Verbatim lstlisting minted alltt algorithm algorithmic listing tikzpicture "
    "picture filecontents",
    "table": "table tabular tabularx longtable tabbing sidewaystable wraptable",
    "caption": "figure wrapfigure sidewaysfigure",
    "references": "thebibliography",
    "comment": "comment",
}
OPAQUE = {name: kind for kind, names in _OPAQUE.items() for name in names.split()}
QUOTATIONS = ("quote", "quotation", "displayquote", "verse")
PLAIN = (*QUOTATIONS, "abstract", "center", "flushleft", "flushright")  # with no argument
ENVIRONMENT_ARGUMENTS = {"minipage": "[[[{", "multicols": "{[", "spacing": "{", "adjustwidth": "{{"}
