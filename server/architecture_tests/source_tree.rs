//! Parses the files of `server/`, and resolves the paths in them to the files that they refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Item, Token, UseTree, Visibility};

/// The path of a module or an item from the crate root, such as `["session", "handle"]`.
pub type ItemPath = Vec<String>;

#[derive(Clone, Copy, PartialEq)]
pub enum ReferenceKind {
    Code,
    /// A `pub use` declaration.
    ReExport,
    /// A path in a `#[cfg(test)]` module.
    Test,
}

#[derive(Default)]
pub struct SourceFile {
    pub references: Vec<(ItemPath, ReferenceKind)>,
    /// The types for which this file has an inherent `impl` block.
    pub implemented_types: Vec<ItemPath>,
    defined_names: BTreeSet<String>,
    /// Maps each name that a `use` declaration binds to its target.
    imports: BTreeMap<String, ItemPath>,
    /// The modules of the `pub use MODULE::*` declarations.
    glob_re_exports: Vec<ItemPath>,
}

#[derive(Default)]
pub struct SourceTree {
    /// Keyed by each file's module path.
    pub files: BTreeMap<ItemPath, SourceFile>,
}

impl SourceTree {
    /// Parses the crate whose root is `lib.rs` in `directory`. Skips modules with a `#[path]` attribute.
    pub fn parse(directory: &Path) -> Self {
        let mut tree = Self::default();
        tree.parse_module(directory, Vec::new(), ReferenceKind::Code);
        tree
    }

    fn parse_module(&mut self, root_directory: &Path, module_path: ItemPath, reference_kind: ReferenceKind) {
        let base_path = root_directory.join(module_path.join("/"));
        let candidates = [base_path.join("lib.rs"), base_path.join("mod.rs"), base_path.with_extension("rs")];
        let file_path = candidates.iter().find(|path| path.is_file()).expect("each module has a file");
        let syntax = syn::parse_file(&std::fs::read_to_string(file_path).unwrap()).unwrap();
        let mut visitor =
            FileVisitor { scope: module_path.clone(), reference_kind, file: SourceFile::default() };
        for item in &syntax.items {
            visitor.file.defined_names.extend(get_item_name(item));
            if let Item::Mod(module) = item
                && module.content.is_none()
                && !module.attrs.iter().any(|attribute| attribute.path().is_ident("path"))
            {
                let child_path = [module_path.clone(), vec![module.ident.to_string()]].concat();
                let child_kind =
                    if is_test_only(&module.attrs) { ReferenceKind::Test } else { reference_kind };
                self.parse_module(root_directory, child_path, child_kind);
            }
        }
        visitor.visit_file(&syntax);
        self.files.insert(module_path, visitor.file);
    }

    /// Follows imports and re-exports. Returns the module path of the file that defines `path`, and the name of
    /// the item in it. Returns `None` for a local variable or an item of another crate.
    pub fn resolve(&self, path: &[String]) -> Option<(ItemPath, Option<String>)> {
        let module_length = (0..=path.len()).rfind(|&length| self.files.contains_key(&path[..length]))?;
        let (module_path, item_path) = path.split_at(module_length);
        let file = &self.files[module_path];
        let Some(name) = item_path.first() else { return Some((module_path.to_vec(), None)) };
        if file.defined_names.contains(name) {
            return Some((module_path.to_vec(), Some(name.clone())));
        }
        if let Some(target) = file.imports.get(name) {
            // `use anyhow::anyhow` binds the name with which its own path starts.
            let is_external = target.starts_with(&path[..=module_length]);
            return if is_external { None } else { self.resolve(&[target, &item_path[1..]].concat()) };
        }
        let source_module =
            file.glob_re_exports.iter().find(|module_path| self.exports_name(module_path, name))?;
        self.resolve(&[source_module, item_path].concat())
    }

    fn exports_name(&self, module_path: &ItemPath, name: &String) -> bool {
        let Some(file) = self.files.get(module_path) else { return false };
        file.defined_names.contains(name)
            || file
                .references
                .iter()
                .any(|(path, kind)| *kind == ReferenceKind::ReExport && path.last() == Some(name))
            || file.glob_re_exports.iter().any(|source_module| self.exports_name(source_module, name))
    }
}

struct FileVisitor {
    /// The path of the file's module, or of the inline module that is being visited.
    scope: ItemPath,
    reference_kind: ReferenceKind,
    file: SourceFile,
}

impl FileVisitor {
    /// Treats a path that does not start with `crate` as relative to the current scope.
    fn make_absolute(&self, segments: impl IntoIterator<Item = String>) -> ItemPath {
        let mut path = self.scope.clone();
        for segment in segments {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => path.truncate(path.len() - 1),
                "self" => {}
                _ => path.push(segment),
            }
        }
        path
    }

    fn convert_path(&self, path: &syn::Path) -> ItemPath {
        self.make_absolute(path.segments.iter().map(|segment| segment.ident.to_string()))
    }

    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree, kind: ReferenceKind) {
        let append_segment = |segment: &syn::Ident| [prefix, &[segment.to_string()]].concat();
        let (segments, alias) = match tree {
            UseTree::Path(path) => return self.add_use_tree(&append_segment(&path.ident), &path.tree, kind),
            UseTree::Group(group) => {
                for subtree in &group.items {
                    self.add_use_tree(prefix, subtree, kind);
                }
                return;
            }
            UseTree::Name(name) => (append_segment(&name.ident), None),
            UseTree::Rename(rename) => (append_segment(&rename.ident), Some(rename.rename.to_string())),
            UseTree::Glob(_) => (prefix.to_vec(), None),
        };
        let target = self.make_absolute(segments);
        self.file.references.push((target.clone(), kind));
        match (tree, kind) {
            (UseTree::Glob(_), ReferenceKind::ReExport) => self.file.glob_re_exports.push(target),
            (UseTree::Glob(_), _) | (_, ReferenceKind::Test) => {}
            _ => {
                let name = alias.or(target.last().cloned()).expect("an import is not the crate root");
                self.file.imports.insert(name, target);
            }
        }
    }
}

impl Visit<'_> for FileVisitor {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_re_export =
            self.reference_kind == ReferenceKind::Code && !matches!(item.vis, Visibility::Inherited);
        self.add_use_tree(
            &[],
            &item.tree,
            if is_re_export { ReferenceKind::ReExport } else { self.reference_kind },
        );
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let outer_kind = self.reference_kind;
        if is_test_only(&module.attrs) {
            self.reference_kind = ReferenceKind::Test;
        }
        self.scope.push(module.ident.to_string());
        visit::visit_item_mod(self, module);
        self.scope.pop();
        self.reference_kind = outer_kind;
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if item.trait_.is_none()
            && self.reference_kind == ReferenceKind::Code
            && let syn::Type::Path(implemented_type) = &*item.self_ty
        {
            self.file.implemented_types.push(self.convert_path(&implemented_type.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.file.references.push((self.convert_path(path), self.reference_kind));
        visit::visit_path(self, path);
    }

    /// `pub(in crate::session)` names a module without depending on it.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        for argument in
            invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).unwrap_or_default()
        {
            self.visit_expr(&argument);
        }
    }
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attribute.path().is_ident("cfg")
            && attribute.parse_args::<syn::Ident>().is_ok_and(|name| name == "test")
    })
}

fn get_item_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}
