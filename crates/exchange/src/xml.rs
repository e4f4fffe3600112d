//! An XML file, with errors that name their line.

use std::path::Path;

use roxmltree::{Document, Node};

use crate::ReadError;
use crate::text::quoted;

pub(crate) struct Xml<'a> {
    pub file: &'a Path,
    document: Document<'a>,
    line_starts: Vec<usize>,
}

pub(crate) fn child<'a, 'b>(node: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    node.children().find(|child| child.has_tag_name(name))
}

pub(crate) fn elements<'a, 'b>(node: Node<'a, 'b>, name: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.descendants().filter(move |node| node.has_tag_name(name))
}

impl<'a> Xml<'a> {
    pub fn parse(file: &'a Path, text: &'a str) -> Result<Xml<'a>, ReadError> {
        let (blank, text) = text.split_at(text.len() - text.trim_start().len());
        let skipped = blank.matches('\n').count();
        let document = Document::parse(text)
            .map_err(|error| ReadError::new(file, None, format!("it is not valid XML: {error}")))?;
        let line_starts =
            std::iter::repeat_n(0, skipped + 1).chain(text.match_indices('\n').map(|(at, _)| at + 1));
        Ok(Xml { file, document, line_starts: line_starts.collect() })
    }

    pub fn line(&self, node: Node) -> usize {
        self.line_starts.partition_point(|&start| start <= node.range().start)
    }

    pub fn error(&self, node: Node, cause: impl std::fmt::Display) -> ReadError {
        ReadError::new(self.file, self.line(node), cause)
    }

    pub fn root(&self) -> Node<'_, 'a> {
        self.document.root()
    }

    pub fn attribute(&self, node: Node, name: &str) -> Result<f64, ReadError> {
        self.numbers_in(node, node.attribute(name).unwrap_or("")).map(|[value]| value)
    }

    fn numbers_in<const N: usize>(&self, node: Node, text: &str) -> Result<[f64; N], ReadError> {
        let values: Option<Vec<f64>> = text
            .split_whitespace()
            .map(|word| word.parse().ok().filter(|value: &f64| value.is_finite()))
            .collect();
        let cause =
            || format!("<{}> should hold {N} number(s), not {}", node.tag_name().name(), quoted(text));
        values.and_then(|values| values.try_into().ok()).ok_or_else(|| self.error(node, cause()))
    }

    /// The numbers in a child element, which is left out when it has its default.
    pub fn numbers<const N: usize>(
        &self,
        node: Node,
        name: &str,
        default: [f64; N],
    ) -> Result<[f64; N], ReadError> {
        child(node, name).map_or(Ok(default), |child| self.numbers_in(child, child.text().unwrap_or("")))
    }
}
