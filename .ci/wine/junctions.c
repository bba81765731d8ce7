// Gives Wine 10 the junctions that it lacks, in every process, so that dshpin and Node run unchanged.
//
// A junction is an empty folder with the system attribute, which Wine can store, rename and delete. Its
// reparse data is in a file named after the folder's id. Paths are led through junctions before Wine sees them.

#define WIN32_NO_STATUS
#include <windows.h>
#undef WIN32_NO_STATUS
#include <ntstatus.h>
#include <winioctl.h>
#include <winternl.h>

enum { MAX_NAME = 2048, MAX_JUNCTIONS_IN_A_PATH = 63, STUB_BYTES = 32 };
enum { MARK = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_SYSTEM };

// A call into ntdll, as Wine made it. All of their arguments are as wide as a pointer.
typedef NTSTATUS (*Call)();
static Call create_file, query_attributes, query_full_attributes, query_file, query_folder, set_file, control,
    create_process;

typedef struct {
    ULONG tag;
    USHORT length, reserved, target_offset, target_length, shown_offset, shown_length;
    WCHAR names[2 * MAX_NAME];
} Reparse;

typedef struct {
    OBJECT_ATTRIBUTES object;
    UNICODE_STRING name;
    WCHAR text[MAX_NAME];
} Path;

static BOOL is_marked(ULONG attributes) {
    return (attributes & MARK) == MARK;
}

static void show_mark(ULONG *attributes) {
    if (is_marked(*attributes)) *attributes ^= FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_REPARSE_POINT;
}

// Reads or writes the reparse data of an open folder. Returns its size, or 0.
static DWORD keep(HANDLE folder, void *data, DWORD size, BOOL writes) {
    IO_STATUS_BLOCK io;
    ULONGLONG id;
    if (query_file(folder, &io, &id, sizeof id, FileInternalInformation)) return 0;
    WCHAR name[] = L"C:\\junctions\\0123456789abcdef";
    for (WCHAR *digit = name + ARRAYSIZE(name) - 17; *digit; id >>= 4) *digit++ = L'a' + (id & 15);
    HANDLE file = CreateFileW(name, writes ? GENERIC_WRITE : GENERIC_READ, FILE_SHARE_READ, NULL,
                              writes ? CREATE_ALWAYS : OPEN_EXISTING, 0, NULL);
    if (!(writes ? WriteFile(file, data, size, &size, NULL) : ReadFile(file, data, size, &size, NULL))) size = 0;
    CloseHandle(file);
    return size;
}

// Replaces the junction that the path names so far with its target. `whole` is the path's full length.
static BOOL substitute(Path *path, size_t whole) {
    HANDLE folder;
    IO_STATUS_BLOCK io;
    Reparse data;
    if (create_file(&folder, SYNCHRONIZE, &path->object, &io, NULL, 0, FILE_SHARE_VALID_FLAGS, FILE_OPEN, 0, NULL, 0))
        return FALSE;
    DWORD size = keep(folder, &data, sizeof data, FALSE);
    NtClose(folder);
    if (!size) return FALSE;
    WCHAR *target = data.names + data.target_offset / 2;
    size_t length = data.target_length / 2, start = path->name.Length / 2;
    if (target[length - 1] == L'\\' && start < whole) length--;
    if (length + whole - start >= MAX_NAME) return FALSE;
    memmove(path->text + length, path->text + start, (whole - start) * 2);
    memcpy(path->text, target, length * 2);
    path->name.Length = (length + whole - start) * 2;
    return TRUE;
}

// Leads a path through its first junction. That is the longest part of it that exists, as junctions are empty.
static BOOL follow_one(Path *path, BOOL follows_last) {
    size_t whole = path->name.Length / 2, end = whole;
    FILE_BASIC_INFORMATION about;
    while (end > 6 && query_attributes(&path->object, &about)) {
        while (path->text[--end] != L'\\') {}
        path->name.Length = end * 2;
    }
    BOOL is_last = end + (path->text[whole - 1] == L'\\') >= whole;
    if (end > 6 && is_marked(about.FileAttributes) && (follows_last || !is_last) && substitute(path, whole))
        return TRUE;
    path->name.Length = whole * 2;
    return FALSE;
}

// Only names such as \??\C:\a are followed.
static OBJECT_ATTRIBUTES *follow(Path *path, OBJECT_ATTRIBUTES *given, BOOL follows_last) {
    UNICODE_STRING *name = given ? given->ObjectName : NULL;
    if (!name || given->RootDirectory || name->Length < 16 || name->Length >= sizeof path->text) return given;
    if (memcmp(name->Buffer + 5, L":\\", 4)) return given;
    memcpy(path->text, name->Buffer, name->Length);
    path->name = (UNICODE_STRING){name->Length, sizeof path->text, path->text};
    path->object = *given;
    path->object.ObjectName = &path->name;
    for (int count = 0; count < MAX_JUNCTIONS_IN_A_PATH && follow_one(path, follows_last); count++) {}
    return &path->object;
}

// Wine's CreateFileW drops FILE_FLAG_OPEN_REPARSE_POINT, so it travels as an attribute that nothing uses.
enum { OPENS_THE_LINK = FILE_ATTRIBUTE_OFFLINE };

HANDLE on_CreateFileW(LPCWSTR name, DWORD access, DWORD sharing, SECURITY_ATTRIBUTES *security, DWORD creation,
                      DWORD flags, HANDLE model) {
    if (flags & FILE_FLAG_OPEN_REPARSE_POINT) flags |= OPENS_THE_LINK;
    return CreateFileW(name, access, sharing, security, creation, flags, model);
}

// Wine makes no symbolic link, and says that it did. Windows refuses one to most users.
BOOLEAN on_CreateSymbolicLinkW(LPCWSTR link, LPCWSTR target, DWORD flags) {
    SetLastError(ERROR_PRIVILEGE_NOT_HELD);
    return FALSE;
}

static NTSTATUS on_NtCreateFile(HANDLE *file, ULONG access, OBJECT_ATTRIBUTES *object, void *io, void *size,
                                ULONG attributes, ULONG sharing, ULONG creation, ULONG options, void *extended,
                                ULONG extended_size) {
    Path path;
    // Wine's own renames and removals ask only for the right to delete.
    BOOL opens_the_link = options & FILE_OPEN_REPARSE_POINT || attributes & OPENS_THE_LINK ||
                          creation == FILE_CREATE || access == (DELETE | SYNCHRONIZE);
    return create_file(file, access, follow(&path, object, !opens_the_link), io, size,
                       attributes & ~OPENS_THE_LINK, sharing, creation, options, extended, extended_size);
}

static NTSTATUS on_NtOpenFile(HANDLE *file, ULONG access, OBJECT_ATTRIBUTES *object, void *io, ULONG sharing,
                              ULONG options) {
    return on_NtCreateFile(file, access, object, io, NULL, 0, sharing, FILE_OPEN, options, NULL, 0);
}

static NTSTATUS on_NtQueryAttributesFile(OBJECT_ATTRIBUTES *object, FILE_BASIC_INFORMATION *about) {
    Path path;
    NTSTATUS status = query_attributes(follow(&path, object, FALSE), about);
    if (!status) show_mark(&about->FileAttributes);
    return status;
}

static NTSTATUS on_NtQueryFullAttributesFile(OBJECT_ATTRIBUTES *object, FILE_NETWORK_OPEN_INFORMATION *about) {
    Path path;
    NTSTATUS status = query_full_attributes(follow(&path, object, FALSE), about);
    if (!status) show_mark(&about->FileAttributes);
    return status;
}

static NTSTATUS on_NtQueryInformationFile(HANDLE file, void *io, void *answer, ULONG size, ULONG class) {
    enum { STAT = 68 };
    NTSTATUS status = query_file(file, io, answer, size, class);
    if (status && status != STATUS_BUFFER_OVERFLOW) return status;
    if (class == FileBasicInformation || class == FileAllInformation)
        show_mark(&((FILE_BASIC_INFORMATION *)answer)->FileAttributes);
    if (class == FileAttributeTagInformation || class == STAT) {
        FILE_ATTRIBUTE_TAG_INFO *about = (void *)((char *)answer + (class == STAT ? 56 : 0));
        if (is_marked(about->FileAttributes)) about->ReparseTag = IO_REPARSE_TAG_MOUNT_POINT;
        show_mark(&about->FileAttributes);
    }
    return status;
}

static NTSTATUS on_NtQueryDirectoryFile(HANDLE folder, HANDLE event, void *callback, void *context, void *io,
                                        FILE_DIRECTORY_INFORMATION *entry, ULONG size, ULONG class, BOOLEAN only_one,
                                        void *mask, BOOLEAN restarts) {
    NTSTATUS status = query_folder(folder, event, callback, context, io, entry, size, class, only_one, mask, restarts);
    for (; !status && class != FileNamesInformation; entry = (void *)((char *)entry + entry->NextEntryOffset)) {
        show_mark(&entry->FileAttributes);
        if (!entry->NextEntryOffset) break;
    }
    return status;
}

static void tag(WIN32_FIND_DATAW *entry) {
    if (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) entry->dwReserved0 = IO_REPARSE_TAG_MOUNT_POINT;
}

HANDLE on_FindFirstFileExW(LPCWSTR name, FINDEX_INFO_LEVELS level, WIN32_FIND_DATAW *entry,
                           FINDEX_SEARCH_OPS search, void *filter, DWORD flags) {
    HANDLE listing = FindFirstFileExW(name, level, entry, search, filter, flags);
    if (listing != INVALID_HANDLE_VALUE) tag(entry);
    return listing;
}

BOOL on_FindNextFileW(HANDLE listing, WIN32_FIND_DATAW *entry) {
    BOOL is_found = FindNextFileW(listing, entry);
    if (is_found) tag(entry);
    return is_found;
}

// The new name of a rename or a hard link may be behind a junction too.
static NTSTATUS on_NtSetInformationFile(HANDLE file, void *io, FILE_RENAME_INFO *given, ULONG size, ULONG class) {
    enum { RENAME_EX = 65, LINK_EX = 72 };
    if (class != FileRenameInformation && class != FileLinkInformation && class != RENAME_EX && class != LINK_EX)
        return set_file(file, io, given, size, class);
    Path path;
    UNICODE_STRING name = {given->FileNameLength, given->FileNameLength, given->FileName};
    OBJECT_ATTRIBUTES object;
    InitializeObjectAttributes(&object, &name, OBJ_CASE_INSENSITIVE, given->RootDirectory, NULL);
    if (follow(&path, &object, FALSE) == &object) return set_file(file, io, given, size, class);
    struct { FILE_RENAME_INFO head; WCHAR rest[MAX_NAME]; } led = {*given};
    led.head.FileNameLength = path.name.Length;
    memcpy((char *)&led + offsetof(FILE_RENAME_INFO, FileName), path.text, path.name.Length);
    return set_file(file, io, &led, sizeof led, class);
}

static NTSTATUS on_NtFsControlFile(HANDLE file, HANDLE event, void *callback, void *context, IO_STATUS_BLOCK *io,
                                   ULONG code, Reparse *input, ULONG input_size, void *output, ULONG output_size) {
    FILE_BASIC_INFORMATION about, marked = {.FileAttributes = MARK};
    if (code == FSCTL_SET_REPARSE_POINT && input->tag == IO_REPARSE_TAG_MOUNT_POINT) {
        if (!keep(file, input, input_size, TRUE)) return STATUS_ACCESS_DENIED;
        return set_file(file, io, &marked, sizeof marked, FileBasicInformation);
    }
    if (code == FSCTL_GET_REPARSE_POINT && !query_file(file, io, &about, sizeof about, FileBasicInformation) &&
        is_marked(about.FileAttributes)) {
        io->Information = keep(file, output, output_size, FALSE);
        return io->Information ? STATUS_SUCCESS : STATUS_NOT_A_REPARSE_POINT;
    }
    return control(file, event, callback, context, io, code, input, input_size, output, output_size);
}

// What a process is started with.
typedef struct {
    BYTE before[0x38];
    UNICODE_STRING folder;
    BYTE between[0x88];
    UNICODE_STRING unused;
} Start;

// A new process enters its folder before this library is loaded. So it gets the real one, and later the given one.
static NTSTATUS on_NtCreateUserProcess(void *a, void *b, ULONG c, ULONG d, void *e, void *f, ULONG g, ULONG h,
                                       Start *start, void *i, void *j) {
    Path path;
    UNICODE_STRING name, given = start->folder;
    if (!RtlDosPathNameToNtPathName_U(given.Buffer, &name, NULL, NULL)) return STATUS_OBJECT_PATH_INVALID;
    OBJECT_ATTRIBUTES object;
    InitializeObjectAttributes(&object, &name, OBJ_CASE_INSENSITIVE, NULL, NULL);
    if (follow(&path, &object, TRUE) != &object) {
        path.text[path.name.Length / 2] = 0;
        start->folder = (UNICODE_STRING){path.name.Length - 8, path.name.Length - 8, path.text + 4};
        start->unused = given;
    }
    RtlFreeUnicodeString(&name);
    return create_process(a, b, c, d, e, f, g, h, start, i, j);
}

// Sends a call to `replacement`, and returns a copy of the stub that it overwrites.
static Call hook(const char *name, void *replacement) {
    static char *copies;
    if (!copies) copies = VirtualAlloc(NULL, 4096, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
    char *stub = (char *)GetProcAddress(GetModuleHandleW(L"ntdll"), name);
    memcpy(copies += STUB_BYTES, stub, STUB_BYTES);
    DWORD protection;
    VirtualProtect(stub, STUB_BYTES, PAGE_EXECUTE_READWRITE, &protection);
    // A jump to the address that follows it.
    memcpy(stub, "\xff\x25\0\0\0\0", 6);
    memcpy(stub + 6, &replacement, sizeof replacement);
    VirtualProtect(stub, STUB_BYTES, protection, &protection);
    return (Call)copies;
}

BOOL start(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    query_file = hook("NtQueryInformationFile", on_NtQueryInformationFile);
    query_folder = hook("NtQueryDirectoryFile", on_NtQueryDirectoryFile);
    query_attributes = hook("NtQueryAttributesFile", on_NtQueryAttributesFile);
    query_full_attributes = hook("NtQueryFullAttributesFile", on_NtQueryFullAttributesFile);
    create_file = hook("NtCreateFile", on_NtCreateFile);
    hook("NtOpenFile", on_NtOpenFile);
    set_file = hook("NtSetInformationFile", on_NtSetInformationFile);
    control = hook("NtFsControlFile", on_NtFsControlFile);
    create_process = hook("NtCreateUserProcess", on_NtCreateUserProcess);
    Start *given = (Start *)NtCurrentTeb()->ProcessEnvironmentBlock->ProcessParameters;
    if (given->unused.Length) SetCurrentDirectoryW(given->unused.Buffer);
    return TRUE;
}
