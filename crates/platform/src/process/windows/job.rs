//! A job object: a set of processes that their children join.
#![expect(unsafe_code)]

use std::{
    io,
    os::windows::io::{AsRawHandle, BorrowedHandle, HandleOrNull, OwnedHandle},
    ptr::{null, null_mut},
};

use windows_sys::Win32::{
    Foundation::HANDLE,
    System::JobObjects::{
        AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION as Limits,
        JobObjectExtendedLimitInformation as LIMITS, QueryInformationJobObject,
        SetInformationJobObject,
    },
};

const SIZE_OF_LIMITS: u32 = size_of::<Limits>() as u32;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The documented way needs the first thread's handle, which std does not give out.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// Windows kills its members when the handle is closed, which the death of this process does too.
pub struct Job(OwnedHandle);

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: both arguments may be null, and the result is a new handle or null.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);
        job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        Ok(job)
    }

    /// Takes in a process that was started suspended, and lets it run.
    pub fn add_and_resume(&self, process: BorrowedHandle<'_>) -> io::Result<()> {
        let (job, process) = (self.0.as_raw_handle(), process.as_raw_handle());
        // SAFETY: both handles are open for as long as they are borrowed.
        succeeded(unsafe { AssignProcessToJobObject(job, process) })?;
        // SAFETY: as above.
        match unsafe { NtResumeProcess(process) } {
            0.. => Ok(()),
            status => Err(io::Error::other(format!("it cannot be resumed (status {status:#x})"))),
        }
    }

    /// Lets the members live on.
    pub fn release_members(self) -> io::Result<()> {
        self.limit(0)
    }

    fn limit(&self, flags: u32) -> io::Result<()> {
        let mut limits = Limits::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        let (job, limits) = (self.0.as_raw_handle(), (&raw const limits).cast());
        // SAFETY: the handle is open, and the pointer and the size are those of the class named.
        succeeded(unsafe { SetInformationJobObject(job, LIMITS, limits, SIZE_OF_LIMITS) })
    }
}

/// Whether this process is in a job that its children may leave, as that of an SSH session is.
pub fn may_leave_own() -> bool {
    let mut limits = Limits::default();
    let into = (&raw mut limits).cast();
    // SAFETY: null names this process's job, and the pointer and the size are those of the class.
    unsafe { QueryInformationJobObject(null_mut(), LIMITS, into, SIZE_OF_LIMITS, null_mut()) };
    limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
