use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

/// As many as Linux follows.
const MAX_LINKS: u32 = 40;

/// Where `path` lands from `directory`, with every `..` and symbolic link followed. Neither the
/// file nor a link's target need exist. `~` is a name like any other.
pub fn resolve(directory: &Path, path: &str) -> io::Result<PathBuf> {
    let mut resolved = directory.to_owned();
    follow(&mut resolved, Path::new(path), &mut 0)?;
    Ok(resolved)
}

fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => {
                resolved.push(component);
                let Ok(target) = fs::read_link(&resolved) else { continue };
                *links += 1;
                if *links > MAX_LINKS {
                    return Err(io::Error::other("its symbolic links form a loop"));
                }
                resolved.pop();
                follow(resolved, &target, links)?;
            }
        }
    }
    Ok(())
}
