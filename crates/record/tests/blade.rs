use xhprof_record::blade::align;

#[test]
fn a_component_ends_at_its_own_tag_whatever_shares_its_line() {
    let source =
        "<x-card :a=\"$b->c\">Save <br/>\n{{ one() }}\n</x-card>\n<x-icon /> <span>\n{{ two() }}\n";
    let compiled = [
        "$component = resolve()",
        "$component->withName()",
        "$component->withAttributes() Save <br/>",
        "echo e(one())",
        "renderComponent()",
        "$component = resolve()",
        "$component->withName()",
        "$component->withAttributes()",
        "renderComponent()",
        "endif <span>",
        "echo e(two())",
    ];
    assert_eq!(
        align(source.as_bytes(), compiled.join("\n").as_bytes()),
        [1, 1, 1, 2, 3, 4, 4, 4, 4, 4, 5]
    );
}
