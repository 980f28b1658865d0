from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_even_inside_functions_or_by_way_of_others():
    graph = grimp.build_graph("hamwise", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # a CycleError names the modules
    assert order.index("hamwise.mail.uudecode") < order.index("hamwise.mail.text")
