//! Strongly connected components, without recursion.

/// Numbers the loops of a directed graph, given what each vertex reads. Two vertices share a number if each depends
/// on the other; otherwise a vertex has a greater number than what it reads.
pub fn components(reads: &[Vec<usize>]) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let mut component = vec![UNSET; reads.len()];
    // Gabow's algorithm: `open` holds the vertices without a component, and `roots` where each loop starts in it.
    let mut position = vec![UNSET; reads.len()];
    let (mut open, mut roots, mut count) = (Vec::new(), Vec::new(), 0);
    let mut path: Vec<(usize, usize)> = (0..reads.len()).rev().map(|vertex| (vertex, 0)).collect();
    while let Some((vertex, edge)) = path.pop() {
        if edge == 0 {
            if position[vertex] != UNSET {
                while component[vertex] == UNSET && roots.pop_if(|root| *root > position[vertex]).is_some() {}
                continue;
            }
            position[vertex] = open.len();
            roots.push(open.len());
            open.push(vertex);
        }
        if let Some(&read) = reads[vertex].get(edge) {
            path.extend([(vertex, edge + 1), (read, 0)]);
        } else if let Some(root) = roots.pop_if(|root| *root == position[vertex]) {
            open.drain(root..).for_each(|member| component[member] = count);
            count += 1;
        }
    }
    component
}
