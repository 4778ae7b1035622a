"""Griffe gives parameters that share a docstring entry the first one's type and default."""

import griffe


class OwnTypes(griffe.Extension):
    def on_function(self, *, func, **_):
        for section in func.docstring.parsed if func.docstring else ():
            if section.kind is griffe.DocstringSectionKind.parameters:
                for one in section.value:
                    if f"\n{one.name} : " not in func.docstring.value:
                        own = func.parameters[one.name]
                        one.annotation, one.value = own.annotation, own.default
