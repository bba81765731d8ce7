// As much of sh as git needs to fetch from a folder, which is `sh -c "git-upload-pack 'FOLDER'"`.
// MSYS2's sh hangs under Wine.

#include <wchar.h>
#include <windows.h>

int wmain(int count, wchar_t **arguments) {
    if (count < 3 || wcsncmp(arguments[2], L"git-", 4)) return 127;
    wchar_t *command = arguments[2];
    command[3] = L' ';
    for (wchar_t *quote = command; (quote = wcschr(quote, L'\''));) *quote = L'"';
    // Git leaves the slash of a URL before the drive, for MSYS2 to take off.
    wchar_t *folder = wcsstr(command, L"\"/");
    if (folder && folder[2] && folder[3] == L':') wmemcpy(folder, L" \"", 2);

    STARTUPINFOW start;
    PROCESS_INFORMATION child;
    DWORD code;
    GetStartupInfoW(&start);
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 127;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    return code;
}
