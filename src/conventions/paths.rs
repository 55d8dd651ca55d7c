//! Paths as tools take them, worked out from their text alone. There is no file system to ask.

/// Whether the path means the same in any folder.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~', '$']) || path.as_bytes().get(1) == Some(&b':') || is_url(path)
}

pub fn is_url(path: &str) -> bool {
    path.contains("://")
}

/// `path` as seen from `folder`, with `/` between its names and no `.` or needless `..` among them.
pub fn resolve(folder: &str, path: &str) -> String {
    if is_url(path) {
        return path.into();
    }
    let folder = if is_absolute(path) { "" } else { folder };
    let mut names = Vec::new();
    for name in names_in(folder).chain(names_in(path)) {
        if name == ".." && names.last().is_some_and(|last| *last != "..") {
            names.pop();
        } else {
            names.push(name);
        }
    }
    let start = if folder.is_empty() { path } else { folder };
    format!("{}{}", if start.starts_with(['/', '\\']) { "/" } else { "" }, names.join("/"))
}

pub fn names_in(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."))
}

pub fn name_of(path: &str) -> &str {
    names_in(path).next_back().unwrap_or(path)
}

/// The rest of a resolved path, if it lies in this folder.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
}

/// Whether two paths may name one file. One of them can be absolute and the other relative.
pub fn may_be_same(a: &str, b: &str) -> bool {
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    longer.strip_suffix(shorter).is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
}
