/* Marks its work with NVTX alone, and prints how long that took. */

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

#include "common.h"

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static nvtxEventAttributes_t event_of(nvtxMessageType_t type, nvtxMessageValue_t message)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = type,
                                   .message = message};
}

static void use_domain(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    const nvtxEventAttributes_t plain =
        event_of(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = "sweep"});
    const nvtxEventAttributes_t registered =
        event_of(NVTX_MESSAGE_TYPE_REGISTERED,
                 (nvtxMessageValue_t){.registered = nvtxDomainRegisterStringW(domain, L"sweep")});
    nvtxDomainRangePushEx(domain, &plain);
    nvtxDomainRangePop(nvtxDomainCreateW(L"another"));
    rest(0.02);
    nvtxDomainRangePop(domain);
    nvtxDomainRangePushEx(domain, &registered);
    nvtxDomainRangePop(domain);
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &plain));
    nvtxDomainMarkEx(domain, &registered);
    nvtxRangePushEx(&plain);
    nvtxRangePop();
    nvtxDomainDestroy(domain);
}

static void misuse(void)
{
    nvtxRangePop();
    nvtxRangeEnd(12345);
    nvtxRangePushEx(NULL);
    nvtxRangePop();
    for (int i = 0; i < 1000; i++)
        nvtxRangePushA("deep");
    for (int i = 0; i < 1000; i++)
        nvtxRangePop();
}

int main(int argc, char **argv)
{
    const nvtxRangeId_t early = nvtxRangeStartA("early");
    printf("level %d\n", nvtxRangePushA("program"));
    MPI_Init(&argc, &argv);
    nvtxRangeEnd(early);
    nvtxRangeId_t transfer = nvtxRangeStartW(L"transfer");
    const double start = now();
    for (int step = 0; step < 3; step++) {
        nvtxRangePushA("step");
        nvtxRangePushW(L"\u00e9tape \U0001d70b");
        rest(0.01);
        nvtxRangePop();
        MPI_Barrier(WORLD);
        nvtxRangePop();
        nvtxMarkA("stepped");
    }
    fprintf(stderr, "timed itself at %f\n", now() - start);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, end_range, &transfer) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    end_range(&transfer);
    use_domain();
    nvtxRangePop();
    misuse();
    return MPI_Finalize();
}
