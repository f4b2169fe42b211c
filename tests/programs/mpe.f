! A program written for MPE, in fixed form.
      program logging
      implicit none
      include 'mpif.h'
      include 'mpe_logf.h'
      integer error, first, last, solo, bare, place
      character*32 buffer
      character*40 padded

      call MPI_Init(error)
      if (MPE_Initialized_logging() .ne. 0) stop 1
      if (MPE_Init_log() .ne. MPE_LOG_OK) stop 2
      error = MPE_Log_get_state_eventIDs(first, last)
      error = MPE_Log_get_solo_eventID(solo)
      bare = MPE_Log_get_event_number()
      if (first .ne. 600 .or. solo .ne. 5000 .or. bare .ne. 602) stop 3
      padded = 'solve'
      error = MPE_Describe_info_state(first, last, padded, 'red',
     &    'after %d steps  ')
      error = MPE_Describe_state(1, 2, 'chosen', 'a long colour')
      error = MPE_Describe_info_event(solo, 'said', 'blue', ' ')
      error = MPE_Describe_event(bare, 'bare ', 'green')
      error = MPE_Log_sync_clocks() + MPE_Log_send(0, 0, 8)
     &    + MPE_Log_receive(0, 0, 8)

      error = MPE_Log_event(first, 0, '')
      error = MPE_Log_bare_event(1)
      error = MPE_Log_event(2, 0, ' ')
      place = 0
      if (MPE_Log_pack(buffer, place, 'd', 1, 42) .ne. 0) stop 4
      if (MPE_Log_pack(buffer, place, '?', 1, 42)
     &    .ne. MPE_LOG_PACK_FAIL) stop 5
      error = MPE_Log_event(last, 0, buffer)
      error = MPE_Log_info_event(solo, buffer)
      error = MPE_Log_info_event(solo, padded(1:3))
      error = MPE_Log_event(solo, 0, padded)
      error = MPE_Stop_log()
      error = MPE_Log_bare_event(bare)
      error = MPE_Start_log()
      error = MPE_Log_bare_event(bare)
      error = MPE_Finish_log(padded)
      call MPI_Finalize(error)
      end
